/* Handlers, masks and the calls that a signal interrupts. */
#include "common.h"

#include <pmi.h>
#include <setjmp.h>
#include <sys/signalfd.h>

static int ends[2];
static pid_t parent;

static void signal_parent(void) { kill(parent, SIGUSR1); }

static void wait_until_handled(int count, const sigset_t* mask) {
  while (handled < count) sigsuspend(mask);
}

/* A signal that comes between the test and the sleep is lost. */
static void test_then_sleep(void) {
  handle(SIGUSR1, count_signal, 0);
  const sigset_t open = change_mask(is_wrong ? SIG_UNBLOCK : SIG_BLOCK, SIGUSR1);
  const pid_t child = SPAWN(signal_parent());
  wait_until_handled(1, &open);
  status_of(child);
}

static void spin_on_flag(void) {
  handle(SIGUSR1, count_signal, 0);
  const pid_t child = SPAWN(signal_parent());
  while (!handled) continue;
  status_of(child);
}

/* Two signals of one number can merge, unless it is a real-time one. */
static void merging(void) {
  const int signal = is_wrong ? SIGUSR1 : SIGRTMIN;
  handle(signal, count_signal, 0);
  const sigset_t open = change_mask(SIG_BLOCK, signal);
  const pid_t child = SPAWN(kill(parent, signal), kill(parent, signal));
  wait_until_handled(2, &open);
  status_of(child);
}

static int debit, credit;

static void audit(int signal) { assert(signal && debit == credit); }

static void between_plain_writes(void) {
  handle(SIGUSR1, audit, 0);
  const pid_t child = SPAWN(signal_parent());
  if (!is_wrong) change_mask(SIG_BLOCK, SIGUSR1);
  debit++;
  credit++;
  change_mask(SIG_UNBLOCK, SIGUSR1);
  status_of(child);
}

static void* signal_first_thread(void* first) {
  return (void*)(long)pthread_kill(*(pthread_t*)first, SIGUSR1);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void take_mutex(int signal) {
  pthread_mutex_lock(&mutex);
  count_signal(signal);
  pthread_mutex_unlock(&mutex);
}

static void lock_in_handler(void) {
  handle(SIGUSR1, take_mutex, 0);
  pthread_t self = pthread_self();
  const pthread_t sender = start(signal_first_thread, &self);
  if (!is_wrong) change_mask(SIG_BLOCK, SIGUSR1);
  take_mutex(0);
  change_mask(SIG_UNBLOCK, SIGUSR1);
  finish(sender);
  assert(handled == 1);
}

static int* letter;

static void read_letter(int signal) { handled = signal && *letter == 7; }

static void sending_orders(void) {
  letter = shared_page();
  handle(SIGUSR1, read_letter, 0);
  const sigset_t open = change_mask(SIG_BLOCK, SIGUSR1);
  const pid_t child = is_wrong ? SPAWN(signal_parent(), *letter = 7) : SPAWN(*letter = 7, signal_parent());
  sigsuspend(&open);
  assert(handled);
  status_of(child);
}

/* `kill` returns before the handler runs. Only a system call of the receiver waits for that. */
static void arrives_late(void) {
  atomic_int* sent = shared_page();
  handle(SIGUSR1, count_signal, SA_RESTART);
  const pid_t child = SPAWN(signal_parent(), *sent = 1);
  while (!*sent) continue;
  if (!is_wrong) close(-1);
  assert(handled);
  status_of(child);
}

static void restarts_read(void) {
  handle(SIGUSR1, count_signal, is_wrong ? 0 : SA_RESTART);
  const pid_t child = SPAWN(signal_parent(), put_byte(ends[1]));
  assert(get_byte(ends[0]) == 1 && handled);
  status_of(child);
}

static void poll_never_restarts(void) {
  handle(SIGUSR1, count_signal, SA_RESTART);
  const pid_t child = SPAWN(signal_parent(), put_byte(ends[1]));
  int ready;
  do ready = poll(&(struct pollfd){ends[0], POLLIN}, 1, -1);
  while (!is_wrong && ready < 0 && errno == EINTR);
  assert(ready == 1);
  status_of(child);
}

static void short_write(void) {
  static char bytes[17 * 4096];
  handle(SIGUSR1, count_signal, SA_RESTART);
  const pid_t child = SPAWN(poll(&(struct pollfd){ends[0], POLLIN}, 1, -1), signal_parent());
  assert(write(ends[1], bytes, sizeof bytes) == 16 * 4096 && handled);
  status_of(child);
}

static void close_reading_end(int signal) { handled = signal, close(ends[0]); }

static void closed_by_handler(void) {
  handle(SIGUSR1, close_reading_end, SA_RESTART);
  const pid_t child = SPAWN(signal_parent());
  assert(FAILS_WITH(EBADF, get_byte(ends[0])));
  status_of(child);
}

static atomic_int word;

static void change_word(int signal) { word = signal; }

/* A futex wait that restarts compares its word again. */
static void restarts_futex(void) {
  handle(SIGUSR1, change_word, SA_RESTART);
  const pid_t child = SPAWN(signal_parent());
  assert(FAILS_WITH(EAGAIN, futex(&word, FUTEX_WAIT_PRIVATE, 0, NULL, 0)));
  status_of(child);
}

static sem_t semaphore;

static void post(int signal) { handled = signal, sem_post(&semaphore); }

static void posts_in_handler(void) {
  sem_init(&semaphore, 0, 0);
  handle(SIGUSR1, post, SA_RESTART);
  const pid_t child = SPAWN(signal_parent());
  assert(sem_wait(&semaphore) == 0);
  status_of(child);
}

static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;

static void* wait_for_word(void* unused) {
  pthread_mutex_lock(&mutex);
  while (!word) pthread_cond_wait(&condition, &mutex);
  pthread_mutex_unlock(&mutex);
  return unused;
}

/* The handler runs in a wait that a signal does not end. */
static void handled_in_condition_wait(void) {
  sem_init(&semaphore, 0, 0);
  handle(SIGUSR1, post, 0);
  const pthread_t waiter = start(wait_for_word, NULL);
  pthread_kill(waiter, SIGUSR1);
  sem_wait(&semaphore);
  pthread_mutex_lock(&mutex);
  word = 1;
  pthread_mutex_unlock(&mutex);
  pthread_cond_signal(&condition);
  finish(waiter);
}

static void spoil_errno(int signal) {
  const int before = errno;
  close(-signal);
  if (!is_wrong) errno = before;
}

static void errno_in_handler(void) {
  handle(SIGUSR1, spoil_errno, 0);
  const pid_t child = SPAWN(signal_parent());
  assert(FAILS_WITH(ESPIPE, lseek(ends[0], 0, SEEK_SET)));
  status_of(child);
}

static void errno_between_accesses(void) {
  handle(SIGUSR1, spoil_errno, 0);
  const pid_t child = SPAWN(signal_parent());
  errno = 0;
  assert(strtol(is_wrong ? "1" : "2", NULL, 10) != 0 && errno == 0);
  status_of(child);
}

static int* job;

static void drop_job(int signal) {
  free(job);
  job = NULL;
  (void)signal;
}

static void freed_by_handler(void) {
  job = calloc(1, sizeof *job);
  handle(SIGUSR1, drop_job, 0);
  const pid_t child = SPAWN(signal_parent());
  if (!is_wrong) change_mask(SIG_BLOCK, SIGUSR1);
  int* const seen = job;
  if (seen != NULL) *seen = 1;
  status_of(child);
}

static struct { long values[32]; } current, next = {{[0] = 1, [31] = 1}};

static void compare_ends(int signal) { assert(signal && current.values[0] == current.values[31]); }

static void in_a_copy(void) {
  handle(SIGUSR1, compare_ends, 0);
  const pid_t child = SPAWN(signal_parent());
  if (!is_wrong) change_mask(SIG_BLOCK, SIGUSR1);
  memcpy(&current, &next, sizeof next);
  change_mask(SIG_UNBLOCK, SIGUSR1);
  status_of(child);
}

static void* take_signal(void* unused) {
  const sigset_t set = only(SIGUSR1);
  int signal;
  assert(sigwait(&set, &signal) == 0 && signal == SIGUSR1);
  return unused;
}

/* The signal goes to any thread that does not block it. */
static void waiting_thread(void) {
  change_mask(SIG_BLOCK, SIGUSR1);
  const pthread_t waiter = start(take_signal, NULL);
  if (is_wrong) change_mask(SIG_UNBLOCK, SIGUSR1);
  kill(getpid(), SIGUSR1);
  finish(waiter);
}

static void through_descriptor(void) {
  const sigset_t set = only(SIGCHLD);
  if (!is_wrong) change_mask(SIG_BLOCK, SIGCHLD);
  const pid_t child = SPAWN(_exit(3));
  change_mask(SIG_BLOCK, SIGCHLD);
  struct signalfd_siginfo info;
  assert(read(signalfd(-1, &set, 0), &info, sizeof info) == sizeof info);
  assert(info.ssi_pid == (unsigned)child && info.ssi_code == CLD_EXITED && info.ssi_status == 3);
  assert(waitpid(child, NULL, WNOHANG) == child);
}

static void reap(int signal) {
  while (waitpid(-1, NULL, WNOHANG) > 0) {
    count_signal(signal);
    if (is_wrong) break;
  }
}

static void reaps_in_handler(void) {
  handle(SIGCHLD, reap, 0);
  const sigset_t open = change_mask(SIG_BLOCK, SIGCHLD);
  for (int count = 0; count < 2; count++) (void)SPAWN((void)0);
  wait_until_handled(2, &open);
}

/* The child's end and its signal are one step, so the wait is not interrupted, and the handler has run. */
static void wait_beside_handler(void) {
  handle(SIGCHLD, count_signal, 0);
  const pid_t child = SPAWN((void)0);
  assert(waitpid(child, NULL, 0) == child && handled == 1);
}

static void ignores_children(void) {
  signal(SIGCHLD, SIG_IGN);
  int* result = shared_page();
  (void)SPAWN(*result = 1);
  assert(FAILS_WITH(ECHILD, wait(NULL)) && *result == 1);
}

static void catch_and_wait(void) {
  handle(SIGTERM, count_signal, 0);
  const sigset_t open = change_mask(SIG_BLOCK, SIGTERM);
  put_byte(ends[1]);
  wait_until_handled(1, &open);
}

static void handler_comes_late(void) {
  const pid_t child = SPAWN(catch_and_wait());
  if (!is_wrong) get_byte(ends[0]);
  kill(child, SIGTERM);
  assert(status_of(child) == 0);
}

static void leave(int signal) { _exit(signal - SIGTERM); }

static void write_pair(int* pair) {
  if (is_wrong) change_mask(SIG_UNBLOCK, SIGTERM);
  pair[0] = 1;
  pair[1] = 1;
  pair[2] = 1;
}

static void exits_in_handler(void) {
  int* pair = shared_page();
  handle(SIGTERM, leave, 0);
  change_mask(SIG_BLOCK, SIGTERM);
  const pid_t child = SPAWN(write_pair(pair));
  kill(child, SIGTERM);
  status_of(child);
  assert(pair[1] == pair[2]);
}

static sigjmp_buf way_out;

static void jump_out(int signal) { siglongjmp(way_out, signal); }

/* Unless the mask comes back too, the second signal stays blocked. */
static void jumps_from_handler(void) {
  handle(SIGUSR1, jump_out, 0);
  const sigset_t open = change_mask(SIG_BLOCK, SIGUSR1);
  const pid_t child = SPAWN(signal_parent());
  if (sigsetjmp(way_out, 1) == 0) sigsuspend(&open), abort();
  status_of(child);
  change_mask(SIG_UNBLOCK, SIGUSR1);
  for (volatile int round = 0; round < 2; round++) {
    if (sigsetjmp(way_out, !is_wrong) == 0) raise(SIGUSR1), abort();
  }
}

static void broken_pipe(void) {
  close(ends[0]);
  change_mask(SIG_BLOCK, SIGPIPE);
  assert(FAILS_WITH(EPIPE, write(ends[1], "x", 1)));
  const sigset_t set = only(SIGPIPE);
  if (!is_wrong) assert(sigtimedwait(&set, NULL, &(struct timespec){0}) == SIGPIPE);
  change_mask(SIG_UNBLOCK, SIGPIPE);
}

static void sleep_is_cut_short(void) {
  handle(SIGUSR1, count_signal, SA_RESTART);
  const pid_t child = SPAWN(usleep(20000), signal_parent());
  while (!handled) assert(sleep(3) >= 2 || handled);
  status_of(child);
}

/* A peer can be slow for a second of short sleeps, but not for more. */
static void polls_between_sleeps(void) {
  handle(SIGUSR1, count_signal, 0);
  const pid_t child = SPAWN(signal_parent());
  for (int turn = 0; turn < (is_wrong ? 1 : 6) && !handled; turn++) usleep(400000);
  assert(handled);
  status_of(child);
}

static int plain_flag;

static void raise_plain_flag(int signal) { plain_flag = signal; }

static void spin_on_plain_flag(void) {
  handle(SIGUSR1, raise_plain_flag, 0);
  const pid_t child = SPAWN(signal_parent());
  while (!plain_flag) continue;
  status_of(child);
}

static void between_ranks(void) {
  int rank, started;
  PMI_Init(&started), PMI_Get_rank(&rank);
  char space[256], text[16];
  sprintf(text, "%d", getpid());
  PMI_KVS_Get_my_name(space, sizeof space);
  if (rank == 0) PMI_KVS_Put(space, "pid", text), PMI_KVS_Commit(space);
  if (!is_wrong) change_mask(SIG_BLOCK, SIGUSR1);
  PMI_Barrier();
  change_mask(SIG_BLOCK, SIGUSR1);
  PMI_KVS_Get(space, "pid", text, sizeof text);
  rank == 0 ? (void)take_signal(NULL) : (void)kill(atoi(text), SIGUSR1);
  PMI_Finalize();
}

static void to_group(void) { kill(0, SIGURG); }

int main(int argc, char** argv) {
  is_wrong = argc > 2;
  parent = getpid();
  assert(pipe(ends) == 0);
  SCENARIO_OF(test_then_sleep);
  SCENARIO_OF(spin_on_flag);
  SCENARIO_OF(merging);
  SCENARIO_OF(between_plain_writes);
  SCENARIO_OF(lock_in_handler);
  SCENARIO_OF(sending_orders);
  SCENARIO_OF(arrives_late);
  SCENARIO_OF(restarts_read);
  SCENARIO_OF(poll_never_restarts);
  SCENARIO_OF(short_write);
  SCENARIO_OF(closed_by_handler);
  SCENARIO_OF(restarts_futex);
  SCENARIO_OF(posts_in_handler);
  SCENARIO_OF(handled_in_condition_wait);
  SCENARIO_OF(errno_in_handler);
  SCENARIO_OF(errno_between_accesses);
  SCENARIO_OF(freed_by_handler);
  SCENARIO_OF(in_a_copy);
  SCENARIO_OF(waiting_thread);
  SCENARIO_OF(through_descriptor);
  SCENARIO_OF(reaps_in_handler);
  SCENARIO_OF(wait_beside_handler);
  SCENARIO_OF(ignores_children);
  SCENARIO_OF(handler_comes_late);
  SCENARIO_OF(exits_in_handler);
  SCENARIO_OF(jumps_from_handler);
  SCENARIO_OF(broken_pipe);
  SCENARIO_OF(sleep_is_cut_short);
  SCENARIO_OF(polls_between_sleeps);
  SCENARIO_OF(spin_on_plain_flag);
  SCENARIO_OF(between_ranks);
  SCENARIO_OF(to_group);
  abort();
}
