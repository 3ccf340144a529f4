/* fork beside threads, exec and posix_spawn. The program that is started is this one. */
#include "common.h"

#include <spawn.h>
#include <sys/file.h>

static char* program;
static int ends[2];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int debit, credit;

static void lock(void) { pthread_mutex_lock(&mutex); }
static void unlock(void) { pthread_mutex_unlock(&mutex); }

static void* book(void* unused) {
  lock();
  debit++;
  credit++;
  unlock();
  return unused;
}

static void held_lock(void) {
  if (!is_wrong) pthread_atfork(lock, unlock, unlock);
  const pthread_t thread = start(book, NULL);
  status_of(SPAWN(book(NULL)));
  finish(thread);
}

static void half_made_change(void) {
  if (!is_wrong) pthread_atfork(lock, unlock, unlock);
  const pthread_t thread = start(book, NULL);
  status_of(SPAWN(assert(debit == credit)));
  finish(thread);
}

/* The child looks only after the parent has written the words again. */
static void overwritten_change(void) {
  if (!is_wrong) pthread_atfork(lock, unlock, unlock);
  const pthread_t thread = start(book, NULL);
  const pid_t child = SPAWN(assert(get_byte(ends[0]) == 1 && debit == credit));
  finish(thread);
  debit = credit = 0;
  put_byte(ends[1]);
  status_of(child);
}

static void compare_in_child(void) {
  if (fork() == 0) assert(debit == credit), _exit(0);
  wait(NULL);
}

static void seen_by_grandchild(void) {
  if (!is_wrong) pthread_atfork(lock, unlock, unlock);
  const pthread_t thread = start(book, NULL);
  status_of(SPAWN(compare_in_child()));
  finish(thread);
}

/* The child has the first thread's stack too, and ends when the start routine returns. */
static void* fork_and_return(void* local) {
  const pid_t child = fork();
  assert(++*(int*)local == 8);
  if (child != 0) assert(status_of(child) == 0);
  return NULL;
}

static void from_a_thread(void) {
  int local = 7;
  finish(start(fork_and_return, &local));
  assert(local == 8);
}

static void* fork_and_wait(void* unused) { return status_of(SPAWN((void)0)), unused; }

static void from_two_threads(void) { together(fork_and_wait, fork_and_wait, NULL); }

static void* raise_debit(void* unused) { return debit++, unused; }

static void orders_nothing(void) {
  const pthread_t thread = start(raise_debit, NULL);
  status_of(SPAWN((void)0));
  if (is_wrong) debit++;
  finish(thread);
}

static pthread_once_t once = PTHREAD_ONCE_INIT;

static void initialise(void) { debit = 1; }
static void* use_once(void* unused) { return pthread_once(&once, initialise), assert(debit == 1), unused; }

static void once_is_redone(void) {
  const pthread_t thread = start(use_once, NULL);
  status_of(SPAWN(use_once(NULL)));
  finish(thread);
}

static pid_t spawn_self(char* scenario, const posix_spawn_file_actions_t* actions) {
  pid_t child;
  assert(posix_spawn(&child, program, actions, NULL, (char*[]){program, scenario, NULL}, environ) == 0);
  return child;
}

static void become(char* scenario) { execl("/proc/self/exe", program, scenario, NULL), abort(); }

static void* drain_own_pipe(void* unused) {
  int own[2];
  assert(pipe2(own, is_wrong ? 0 : O_CLOEXEC) == 0);
  fcntl(own[1], F_SETFD, FD_CLOEXEC);
  close(own[1]);
  assert(get_byte(own[0]) == 0);
  return unused;
}

static void inherits_by_accident(void) {
  const pthread_t thread = start(drain_own_pipe, NULL);
  const pid_t helper = spawn_self("pause", NULL);
  finish(thread);
  kill(helper, SIGKILL);
  assert(status_of(helper) == SIGKILL);
}

static void closes_on_exec(void) {
  if (!is_wrong) fcntl(ends[1], F_SETFD, FD_CLOEXEC);
  const pid_t child = SPAWN(become("pause"));
  close(ends[1]);
  assert(get_byte(ends[0]) == 0);
  kill(child, SIGTERM);
  assert(status_of(child) == SIGTERM);
}

static void greet(void) { printf("%d", getpid()); }

static void redirects(void) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  const pid_t child = spawn_self("greet", &actions);
  char text[16] = "";
  assert(read(ends[0], text, sizeof text - 1) > 0 && atoi(text) == child && status_of(child) == 0);
  posix_spawn_file_actions_addopen(&actions, 7, "/tmp/not/there", O_RDONLY, 0);
  assert(posix_spawn(NULL, program, &actions, NULL, (char*[]){program, NULL}, environ) == ENOENT);
  posix_spawn_file_actions_destroy(&actions);
  assert(FAILS_WITH(ECHILD, wait(NULL)) && FAILS_WITH(ENOENT, execlp("no such program", "", NULL)));
}

/* What a process keeps: its pid, children, mask, pending and ignored signals, and alarm. */
static void has_kept(void) {
  assert(debit == 0 && getpid() == atoi(getenv("OWN_PID")));
  assert(signal(SIGUSR1, SIG_DFL) == SIG_DFL && signal(SIGHUP, SIG_DFL) == SIG_IGN && alarm(0) > 50);
  sigset_t pending;
  assert(sigpending(&pending) == 0 && sigismember(&pending, SIGUSR2));
  int status;
  assert(wait(&status) > 0 && WEXITSTATUS(status) == 4);
  exit(5);
}

static void prepare_and_exec(void) {
  char pid[16];
  sprintf(pid, "%d", getpid());
  setenv("OWN_PID", pid, 1);
  debit = 1;
  signal(SIGUSR1, count_signal), signal(SIGHUP, SIG_IGN);
  change_mask(SIG_BLOCK, SIGUSR2), raise(SIGUSR2);
  alarm(60);
  (void)SPAWN(_exit(4));
  become("has_kept");
}

static void keeps_identity(void) { assert(WEXITSTATUS(status_of(SPAWN(prepare_and_exec()))) == 5); }

static void announce_and_pause(void) { put_byte(STDOUT_FILENO), pause(); }

static void lock_and_exec(int file) {
  assert(lockf(file, F_LOCK, 0) == 0);
  dup2(ends[1], STDOUT_FILENO);
  become("announce_and_pause");
}

/* A record lock survives exec, unless a descriptor of its file is closed by it. */
static void keeps_locks(void) {
  const int file = memfd_create("lock", is_wrong ? MFD_CLOEXEC : 0);
  const pid_t child = SPAWN(lock_and_exec(file));
  get_byte(ends[0]);
  assert(lockf(file, F_TLOCK, 0) == -1);
  kill(child, SIGKILL), status_of(child);
  assert(lockf(file, F_TLOCK, 0) == 0);
}

static void* exec_from_thread(void* unused) { return become("greet"), unused; }

static void ends_other_threads(void) { start(exec_from_thread, NULL), pause(); }

static void as_a_command(void) {
  char command[PATH_MAX];
  snprintf(command, sizeof command, ".%s  exits_with_3%s", strrchr(program, '/'),
           is_wrong ? " >/dev/null" : "");
  const int status = system(command);
  assert(WIFEXITED(status) && WEXITSTATUS(status) == 3);
}

static void foreign_program(void) { execl("/bin/true", "true", NULL); }

int main(int argc, char** argv) {
  is_wrong = argc > 2;
  program = argv[0];
  assert(pipe(ends) == 0);
  SCENARIO_OF(held_lock);
  SCENARIO_OF(half_made_change);
  SCENARIO_OF(overwritten_change);
  SCENARIO_OF(seen_by_grandchild);
  SCENARIO_OF(from_a_thread);
  SCENARIO_OF(from_two_threads);
  SCENARIO_OF(orders_nothing);
  SCENARIO_OF(once_is_redone);
  SCENARIO_OF(inherits_by_accident);
  SCENARIO_OF(closes_on_exec);
  SCENARIO_OF(redirects);
  SCENARIO_OF(keeps_identity);
  SCENARIO_OF(keeps_locks);
  SCENARIO_OF(ends_other_threads);
  SCENARIO_OF(foreign_program);
  SCENARIO_OF(as_a_command);
  SCENARIO("exits_with_3", exit(3));
  SCENARIO_OF(pause);
  SCENARIO_OF(greet);
  SCENARIO_OF(has_kept);
  SCENARIO_OF(announce_and_pause);
  abort();
}
