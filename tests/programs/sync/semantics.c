/* What each call returns. It passes on real Linux too, which keeps the models honest. */
#include "common.h"

#include <threads.h>

static const struct timespec long_ago = {.tv_sec = -1}, malformed = {.tv_nsec = -1};

static int has_passed(clockid_t clock, struct timespec time) {
  struct timespec now = in_ms(clock, 0);
  return now.tv_sec > time.tv_sec || (now.tv_sec == time.tv_sec && now.tv_nsec >= time.tv_nsec);
}

static void* lock(void* mutex) { return (void*)(long)pthread_mutex_lock(mutex); }
static void* try_lock(void* mutex) { return (void*)(long)pthread_mutex_trylock(mutex); }
static void* unlock(void* mutex) { return (void*)(long)pthread_mutex_unlock(mutex); }
static long elsewhere(Routine* routine, void* argument) { return (long)finish(start(routine, argument)); }

static void mutexes(void) {
  pthread_mutex_t normal = PTHREAD_MUTEX_INITIALIZER;
  struct timespec soon = in_ms(CLOCK_MONOTONIC, 2);
  assert(pthread_mutex_timedlock(&normal, &malformed) == 0);
  assert(pthread_mutex_timedlock(&normal, &malformed) == EINVAL);
  assert(pthread_mutex_timedlock(&normal, &long_ago) == ETIMEDOUT);
  assert(pthread_mutex_clocklock(&normal, CLOCK_BOOTTIME, &soon) == EINVAL);
  assert(pthread_mutex_clocklock(&normal, CLOCK_MONOTONIC, &soon) == ETIMEDOUT);
  assert(has_passed(CLOCK_MONOTONIC, soon));
  assert(pthread_mutex_trylock(&normal) == EBUSY);
  assert(pthread_mutex_consistent(&normal) == EINVAL);
  assert(pthread_mutex_unlock(&normal) == 0);
  assert(pthread_mutex_destroy(&normal) == 0);

  pthread_mutex_t recursive = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
  assert(pthread_mutex_lock(&recursive) == 0 && pthread_mutex_trylock(&recursive) == 0);
  assert(elsewhere(unlock, &recursive) == EPERM);
  assert(pthread_mutex_unlock(&recursive) == 0 && pthread_mutex_unlock(&recursive) == 0);
  assert(pthread_mutex_unlock(&recursive) == EPERM);

  pthread_mutex_t checked = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
  assert(pthread_mutex_unlock(&checked) == EPERM);
  assert(pthread_mutex_lock(&checked) == 0);
  assert(pthread_mutex_lock(&checked) == EDEADLK && pthread_mutex_trylock(&checked) == EBUSY);

  pthread_mutexattr_t attributes;
  int type = -1;
  pthread_mutexattr_init(&attributes);
  assert(pthread_mutexattr_settype(&attributes, 4) == EINVAL);
  assert(pthread_mutexattr_gettype(&attributes, &type) == 0 && type == PTHREAD_MUTEX_DEFAULT);
}

static void robust_mutexes(void) {
  pthread_mutex_t mutex;
  init_mutex(&mutex, PTHREAD_MUTEX_ERRORCHECK, PTHREAD_PROCESS_PRIVATE, PTHREAD_MUTEX_ROBUST);
  assert(elsewhere(lock, &mutex) == 0);
  assert(elsewhere(lock, &mutex) == EOWNERDEAD);
  assert(pthread_mutex_trylock(&mutex) == EOWNERDEAD);
  assert(pthread_mutex_trylock(&mutex) == EDEADLK);
  assert(pthread_mutex_consistent(&mutex) == 0 && pthread_mutex_consistent(&mutex) == EINVAL);
  assert(elsewhere(unlock, &mutex) == EPERM);
  assert(pthread_mutex_unlock(&mutex) == 0);
  assert(elsewhere(lock, &mutex) == 0);
  assert(pthread_mutex_lock(&mutex) == EOWNERDEAD);
  assert(pthread_mutex_unlock(&mutex) == 0);
  assert(pthread_mutex_lock(&mutex) == ENOTRECOVERABLE && pthread_mutex_lock(&mutex) == ENOTRECOVERABLE);
  /* Unlike a lock, a try leaves it locked. */
  assert(pthread_mutex_trylock(&mutex) == ENOTRECOVERABLE && pthread_mutex_trylock(&mutex) == EDEADLK);
  assert(elsewhere(try_lock, &mutex) == EBUSY);
  assert(pthread_mutex_destroy(&mutex) == 0);
}

static void other_locks(void) {
  pthread_spinlock_t spin = 0;
  assert(pthread_spin_trylock(&spin) == EBUSY);
  assert(pthread_spin_init(&spin, PTHREAD_PROCESS_PRIVATE) == 0 && pthread_spin_lock(&spin) == 0);
  assert(pthread_spin_trylock(&spin) == EBUSY);
  assert(pthread_spin_unlock(&spin) == 0 && pthread_spin_trylock(&spin) == 0);

  pthread_rwlock_t rwlock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
  struct timespec soon = in_ms(CLOCK_REALTIME, 2);
  assert(pthread_rwlock_timedrdlock(&rwlock, &malformed) == EINVAL);
  assert(pthread_rwlock_rdlock(&rwlock) == 0);
  assert(pthread_rwlock_trywrlock(&rwlock) == EBUSY);
  assert(pthread_rwlock_timedwrlock(&rwlock, &soon) == ETIMEDOUT);
  assert(pthread_rwlock_tryrdlock(&rwlock) == 0);
  assert(pthread_rwlock_unlock(&rwlock) == 0 && pthread_rwlock_unlock(&rwlock) == 0);
  assert(pthread_rwlock_wrlock(&rwlock) == 0);
  assert(pthread_rwlock_wrlock(&rwlock) == EDEADLK && pthread_rwlock_rdlock(&rwlock) == EDEADLK);
  assert(pthread_rwlock_trywrlock(&rwlock) == EBUSY && pthread_rwlock_tryrdlock(&rwlock) == EBUSY);
  assert(pthread_rwlock_unlock(&rwlock) == 0 && pthread_rwlock_destroy(&rwlock) == 0);
}

static void conditions_and_barriers(void) {
  pthread_mutex_t mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
  pthread_cond_t condition;
  init_condition(&condition, PTHREAD_PROCESS_PRIVATE, CLOCK_MONOTONIC);
  assert(pthread_cond_wait(&condition, &mutex) == EPERM);
  assert(pthread_cond_signal(&condition) == 0);
  pthread_mutex_lock(&mutex);
  assert(pthread_cond_timedwait(&condition, &mutex, &malformed) == EINVAL);
  assert(pthread_cond_timedwait(&condition, &mutex, &long_ago) == ETIMEDOUT);
  struct timespec soon = in_ms(CLOCK_MONOTONIC, 2);
  int error = 0;
  while ((error = pthread_cond_timedwait(&condition, &mutex, &soon)) == 0) continue;
  assert(error == ETIMEDOUT && has_passed(CLOCK_MONOTONIC, soon));
  soon = in_ms(CLOCK_REALTIME, 2);
  while ((error = pthread_cond_clockwait(&condition, &mutex, CLOCK_REALTIME, &soon)) == 0) continue;
  assert(error == ETIMEDOUT && has_passed(CLOCK_REALTIME, soon));
  assert(pthread_mutex_unlock(&mutex) == 0 && pthread_cond_destroy(&condition) == 0);

  pthread_barrier_t barrier;
  assert(pthread_barrier_init(&barrier, NULL, 0) == EINVAL && pthread_barrier_init(&barrier, NULL, 1) == 0);
  assert(pthread_barrier_wait(&barrier) == PTHREAD_BARRIER_SERIAL_THREAD);
}

static void semaphores(void) {
  sem_t unnamed;
  int value;
  struct timespec soon = in_ms(CLOCK_MONOTONIC, 2);
  assert(FAILS_WITH(EINVAL, sem_init(&unnamed, 0, SEM_VALUE_MAX + 1u)));
  assert(sem_init(&unnamed, 0, SEM_VALUE_MAX) == 0 && FAILS_WITH(EOVERFLOW, sem_post(&unnamed)));
  assert(sem_init(&unnamed, 0, 1) == 0 && FAILS_WITH(EINVAL, sem_timedwait(&unnamed, &malformed)));
  assert(sem_timedwait(&unnamed, &long_ago) == 0 && FAILS_WITH(EAGAIN, sem_trywait(&unnamed)));
  assert(FAILS_WITH(ETIMEDOUT, sem_clockwait(&unnamed, CLOCK_MONOTONIC, &soon)));
  assert(FAILS_WITH(EINVAL, sem_close(&unnamed)) && sem_destroy(&unnamed) == 0);

  char name[64];
  snprintf(name, sizeof name, "/shmcheck-semantics-%d", getpid());
  assert(sem_open(name, 0) == SEM_FAILED && errno == ENOENT);
  assert(sem_open("/", O_CREAT, 0600, 0) == SEM_FAILED && errno == EINVAL);
  assert(sem_open(name, O_CREAT, 0600, SEM_VALUE_MAX + 1u) == SEM_FAILED && errno == EINVAL);
  sem_t* first = sem_open(name, O_CREAT | O_EXCL, 0600, 2);
  assert(sem_open(name, O_CREAT | O_EXCL, 0600, 2) == SEM_FAILED && errno == EEXIST);
  sem_t* second = sem_open(name, O_CREAT, 0600, 7);
  assert(first == second && FAILS_WITH(EINVAL, sem_close(first + 1)));
  assert(sem_unlink(name) == 0 && FAILS_WITH(ENOENT, sem_unlink(name)));
  assert(sem_wait(first) == 0 && sem_close(first) == 0);
  assert(sem_getvalue(second, &value) == 0 && value == 1 && sem_close(second) == 0);
  assert(FAILS_WITH(EINVAL, sem_close(second)));
  sem_t* volatile failed = SEM_FAILED;
  assert(FAILS_WITH(EINVAL, sem_close(failed)));
}

static void futexes(void) {
  int words[2] = {1, 1};
  const struct timespec brief = {.tv_nsec = 1000000}, soon = in_ms(CLOCK_REALTIME, 2);
  assert(FAILS_WITH(EAGAIN, futex(words, FUTEX_WAIT, 0, NULL, 0)));
  assert(FAILS_WITH(EINVAL, futex(words, FUTEX_WAIT, 0, &long_ago, 0)));
  assert(FAILS_WITH(EINVAL, futex((char*)words + 1, FUTEX_WAKE, 1, NULL, 0)));
  assert(FAILS_WITH(EINVAL, futex(words, FUTEX_WAIT_BITSET, 1, NULL, 0)));
  assert(FAILS_WITH(ENOSYS, futex(words, FUTEX_WAKE | FUTEX_CLOCK_REALTIME, 1, NULL, 0)));
  assert(FAILS_WITH(ETIMEDOUT, futex(words, FUTEX_WAIT_PRIVATE, 1, &brief, 0)));
  assert(FAILS_WITH(ETIMEDOUT, futex(words, FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME, 1, &soon, 1)));
  assert(has_passed(CLOCK_REALTIME, soon));
  assert(futex(words, FUTEX_WAKE, INT_MAX, NULL, 0) == 0);
}

static pthread_key_t key;
static int destructions, initialisations;
static pthread_t seen_self;
static sem_t may_end;

static void destroy_and_set_again(void* value) {
  destructions++;
  pthread_setspecific(key, value);
}

static void* leave_early(void* result) {
  seen_self = pthread_self();
  assert(pthread_getspecific(key) == NULL && pthread_setspecific(key, &key) == 0);
  sem_wait(&may_end);
  pthread_exit(result);
}

static void initialise(void) { initialisations++; }

static void threads(void) {
  sem_init(&may_end, 0, 0);
  assert(pthread_key_create(&key, destroy_and_set_again) == 0 && pthread_setspecific(key, &may_end) == 0);
  pthread_t thread = start(leave_early, &destructions);
  struct timespec soon = in_ms(CLOCK_REALTIME, 2);
  assert(pthread_tryjoin_np(thread, NULL) == EBUSY && pthread_timedjoin_np(thread, NULL, &soon) == ETIMEDOUT);
  assert(pthread_setname_np(thread, "a name that is too long") == ERANGE);
  sem_post(&may_end);
  assert(finish(thread) == &destructions && destructions == PTHREAD_DESTRUCTOR_ITERATIONS);
  assert(pthread_equal(thread, seen_self) && !pthread_equal(thread, pthread_self()));
  assert(pthread_getspecific(key) == &may_end);
  assert(pthread_key_delete(key) == 0 && pthread_key_delete(key) == EINVAL);
  assert(pthread_join(pthread_self(), NULL) == EDEADLK);

  static pthread_once_t once = PTHREAD_ONCE_INIT;
  assert(pthread_once(&once, initialise) == 0 && pthread_once(&once, initialise) == 0 &&
         initialisations == 1);
}

static mtx_t c11_mutex;
static cnd_t c11_condition;
static int c11_ready;

static int c11_signaller(void* unused) {
  assert(mtx_lock(&c11_mutex) == thrd_success);
  c11_ready = 1;
  assert(cnd_signal(&c11_condition) == thrd_success && mtx_unlock(&c11_mutex) == thrd_success);
  return -7;
}

static void c11(void) {
  thrd_t thread;
  int result;
  assert(mtx_init(&c11_mutex, mtx_timed) == thrd_success && cnd_init(&c11_condition) == thrd_success);
  assert(mtx_trylock(&c11_mutex) == thrd_success && mtx_trylock(&c11_mutex) == thrd_busy);
  assert(cnd_timedwait(&c11_condition, &c11_mutex, &long_ago) == thrd_timedout);
  assert(thrd_create(&thread, c11_signaller, NULL) == thrd_success);
  while (!c11_ready) assert(cnd_wait(&c11_condition, &c11_mutex) == thrd_success);
  assert(thrd_join(thread, &result) == thrd_success && result == -7);
  thrd_yield();
  assert(thrd_sleep(&(struct timespec){.tv_nsec = 1000}, NULL) == 0);
}

int main(void) {
  mutexes();
  robust_mutexes();
  other_locks();
  conditions_and_barriers();
  semaphores();
  futexes();
  threads();
  c11();
  return 0;
}
