/* pthread_cancel: where a thread acts on it, and what its clean-up handlers find. */
#include "common.h"

#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/uio.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static sem_t semaphore;
static int ends[2], tokens, cleaned, first, second;

static void* cancel_and_finish(Routine* routine) {
  const pthread_t thread = start(routine, NULL);
  assert(pthread_cancel(thread) == 0);
  return finish(thread);
}

static void unlock(void* unused) { assert(unused == NULL && pthread_mutex_unlock(&mutex) == 0); }

static void* take_token(void* unused) {
  pthread_mutex_lock(&mutex);
  pthread_cleanup_push(is_wrong ? free : unlock, NULL);
  while (tokens == 0) pthread_cond_wait(&condition, &mutex);
  tokens--;
  pthread_cleanup_pop(0);
  pthread_mutex_unlock(&mutex);
  return unused;
}

/* The handler runs with the mutex held. */
static void in_condition_wait(void) {
  assert(cancel_and_finish(take_token) == PTHREAD_CANCELED);
  pthread_mutex_lock(&mutex);
}

static void give_token(void) {
  pthread_mutex_lock(&mutex);
  tokens++;
  pthread_cond_signal(&condition);
  pthread_mutex_unlock(&mutex);
}

static void passes_signal_on(void) {
  const pthread_t doomed = start(take_token, NULL), other = start(take_token, NULL);
  pthread_cancel(doomed);
  give_token();
  if (finish(doomed) != PTHREAD_CANCELED) give_token();
  finish(other);
}

static void* read_byte(void* unused) { return get_byte(ends[0]), unused; }
static void* take_semaphore(void* unused) { return sem_wait(&semaphore), unused; }
static void* sleep_for_ever(void* unused) {
  while (unused == NULL) sleep(1000);
  return unused;
}
static void* wait_for_signal(void* unused) { return pause(), unused; }
static void* poll_pipe(void* unused) { return poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, -1), unused; }
static void* test_for_ever(void* unused) {
  while (unused == NULL) pthread_testcancel();
  return unused;
}

static void in_each_wait(void) {
  Routine* const routines[] = {read_byte,       take_semaphore, sleep_for_ever,
                               wait_for_signal, poll_pipe,      test_for_ever};
  for (size_t index = 0; index < sizeof routines / sizeof *routines; index++)
    assert(cancel_and_finish(routines[index]) == PTHREAD_CANCELED);
}

/* With a request pending, none of these returns. */
static void* call_point(void* which) {
  char byte = 0;
  int pair[2];
  socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
  const int file = memfd_create("file", 0);
  const struct timespec moment = {.tv_nsec = 1};
  const sigset_t set = only(SIGUSR1);
  pthread_cancel(pthread_self());
  switch ((long)which) {
    case 0: return usleep(1), NULL;
    case 1: return nanosleep(&moment, NULL), NULL;
    case 2: return clock_nanosleep(CLOCK_MONOTONIC, 0, &moment, NULL), NULL;
    case 3: return wait(NULL), NULL;
    case 4: return accept4(pair[0], NULL, NULL, 0), NULL;
    case 5: return recvfrom(pair[0], &byte, 1, 0, NULL, NULL), NULL;
    case 6: return sendto(pair[0], &byte, 1, 0, NULL, 0), NULL;
    case 7: return readv(pair[0], &(struct iovec){&byte, 1}, 1), NULL;
    case 8: return pwrite(file, &byte, 1, 0), NULL;
    case 9: return fsync(file), NULL;
    case 10: return close(file), NULL;
    case 11: return open("/dev/null", O_RDONLY), NULL;
    case 12: return fcntl(file, F_SETLKW, &(struct flock){.l_type = F_WRLCK}), NULL;
    case 13: return select(0, NULL, NULL, NULL, NULL), NULL;
    case 14: return epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, -1), NULL;
    case 15: return sigwait(&set, pair), NULL;
    case 16: return sigtimedwait(&set, NULL, &moment), NULL;
    case 17: return sigsuspend(&set), NULL;
    case 18: return sleep(0), NULL;
    default: return sem_timedwait(&semaphore, &moment), NULL;
  }
}

static void at_each_point(void) {
  for (long which = 0; which < 20; which++) {
    if (finish(start(call_point, (void*)which)) != PTHREAD_CANCELED)
      printf("call %ld returns\n", which), first++;
  }
  fflush(stdout);
  assert(first == 0);
}

/* A cancelled call has taken nothing. */
static void loses_nothing(void) {
  const pthread_t thread = start(take_semaphore, NULL);
  sem_post(&semaphore);
  pthread_cancel(thread);
  const int is_cancelled = finish(thread) == PTHREAD_CANCELED;
  assert(is_cancelled == (sem_trywait(&semaphore) == 0));
  assert(!is_wrong || is_cancelled);
}

static void* join_other(void* other) { return finish(*(pthread_t*)other); }

static void in_join(void) {
  pthread_t waiter = start(take_semaphore, NULL);
  const pthread_t joiner = start(join_other, &waiter);
  pthread_cancel(joiner);
  assert(finish(joiner) == PTHREAD_CANCELED);
  sem_post(&semaphore);
  finish(waiter);
}

static void* lock(void* unused) { return pthread_mutex_lock(&mutex), unused; }

static void not_in_lock(void) {
  pthread_mutex_lock(&mutex);
  const pthread_t thread = start(lock, NULL);
  pthread_cancel(thread);
  if (!is_wrong) pthread_mutex_unlock(&mutex);
  assert(finish(thread) == NULL);
}

static void* write_both(void* unused) {
  if (!is_wrong) pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
  first = 1;
  put_byte(ends[1]);
  second = 1;
  pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
  return take_semaphore(unused);
}

static void disabled(void) {
  assert(cancel_and_finish(write_both) == PTHREAD_CANCELED);
  assert(first == second);
}

static void* spin(void* unused) {
  static atomic_int never;
  if (!is_wrong) pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
  while (!never) continue;
  return unused;
}

static void* sleep_on_futex(void* unused) {
  pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
  while (unused == NULL) futex(&tokens, FUTEX_WAIT_PRIVATE, 0, NULL, 0);
  return unused;
}

static void asynchronous(void) {
  assert(cancel_and_finish(spin) == PTHREAD_CANCELED &&
         cancel_and_finish(sleep_on_futex) == PTHREAD_CANCELED);
}

static void* fork_with_request(void* unused) {
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
  pthread_cancel(pthread_self());
  assert(status_of(SPAWN(pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL), pthread_testcancel(),
                         _exit(1))) == 0);
  return unused;
}

static void is_inherited(void) { finish(start(fork_with_request, NULL)); }

static void note(void* digit) { cleaned = cleaned * 10 + (int)(long)digit; }

static void nest(void) {
  pthread_cleanup_push(note, (void*)1);
  pthread_cancel(pthread_self());
  pthread_testcancel();
  pthread_cleanup_pop(0);
}

static void* push_handlers(void* unused) {
  pthread_key_t key;
  pthread_key_create(&key, note);
  pthread_setspecific(key, (void*)3);
  pthread_cleanup_push(note, (void*)2);
  nest();
  pthread_cleanup_pop(0);
  return unused;
}

static void handlers_in_order(void) {
  assert(finish(start(push_handlers, NULL)) == PTHREAD_CANCELED);
  assert(cleaned == 123);
}

int main(int argc, char** argv) {
  is_wrong = argc > 2;
  assert(pipe(ends) == 0 && sem_init(&semaphore, 0, 0) == 0);
  SCENARIO_OF(in_condition_wait);
  SCENARIO_OF(passes_signal_on);
  SCENARIO_OF(in_each_wait);
  SCENARIO_OF(at_each_point);
  SCENARIO_OF(loses_nothing);
  SCENARIO_OF(in_join);
  SCENARIO_OF(not_in_lock);
  SCENARIO_OF(disabled);
  SCENARIO_OF(asynchronous);
  SCENARIO_OF(is_inherited);
  SCENARIO_OF(handlers_in_order);
  abort();
}
