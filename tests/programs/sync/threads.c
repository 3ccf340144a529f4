/* Right and wrong uses of POSIX threads and futexes inside one process. */
#include "common.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER, other_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_spinlock_t spinlock;
static pthread_barrier_t barrier;
static sem_t semaphore;
static atomic_int word, serial_threads;
static int data, ready, slots[3];

#define ROUTINE(name) static void* name(void* index)

ROUTINE(idle) { return NULL; }

ROUTINE(add) {
  data++;
  return NULL;
}

ROUTINE(add_locked) {
  pthread_mutex_lock(&mutex);
  data++;
  pthread_mutex_unlock(&mutex);
  return NULL;
}

ROUTINE(add_spinning) {
  pthread_spin_lock(&spinlock);
  data++;
  pthread_spin_unlock(&spinlock);
  return NULL;
}

ROUTINE(add_trying) {
  while (pthread_mutex_trylock(&mutex) != 0) continue;
  data++;
  pthread_mutex_unlock(&mutex);
  return NULL;
}

ROUTINE(lock_both) {
  pthread_mutex_lock(index ? &mutex : &other_mutex);
  pthread_mutex_lock(index ? &other_mutex : &mutex);
  pthread_mutex_unlock(&mutex);
  pthread_mutex_unlock(&other_mutex);
  return NULL;
}

ROUTINE(add_and_keep_lock) {
  add_locked(index);
  pthread_mutex_lock(&mutex);
  atomic_store_explicit(&word, 1, memory_order_relaxed);
  return NULL;
}

ROUTINE(trust_failed_trylock) {
  while (!atomic_load_explicit(&word, memory_order_relaxed)) continue;
  if (pthread_mutex_trylock(&mutex) == EBUSY) data++;
  return NULL;
}

ROUTINE(reinitialise) { return (void*)(long)pthread_mutex_init(&mutex, NULL); }

ROUTINE(poll_under_lock) {
  for (int seen = 0; !seen; pthread_mutex_unlock(&mutex)) {
    pthread_mutex_lock(&mutex);
    seen = ready;
  }
  return NULL;
}

ROUTINE(read_shared) {
  pthread_rwlock_rdlock(&rwlock);
  assert(data == ready);
  pthread_rwlock_unlock(&rwlock);
  return NULL;
}

ROUTINE(write_exclusive) {
  pthread_rwlock_wrlock(&rwlock);
  ready = ++data;
  pthread_rwlock_unlock(&rwlock);
  return NULL;
}

/* The second reader starts only once the first has finished, yet nothing orders them. */
ROUTINE(write_shared) {
  while (atomic_load_explicit(&word, memory_order_relaxed) != (long)index) continue;
  pthread_rwlock_rdlock(&rwlock);
  data++;
  pthread_rwlock_unlock(&rwlock);
  atomic_store_explicit(&word, 1, memory_order_relaxed);
  return NULL;
}

ROUTINE(read_twice) {
  pthread_rwlock_rdlock(&rwlock);
  read_shared(index);
  pthread_rwlock_unlock(&rwlock);
  return NULL;
}

static void prefer_writers(void) {
  rwlock = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
}

ROUTINE(wait_in_loop) {
  pthread_mutex_lock(&mutex);
  while (!ready) pthread_cond_wait(&condition, &mutex);
  pthread_mutex_unlock(&mutex);
  return NULL;
}

ROUTINE(wait_once) {
  pthread_mutex_lock(&mutex);
  if (!ready) pthread_cond_wait(&condition, &mutex);
  assert(ready);
  pthread_mutex_unlock(&mutex);
  return NULL;
}

ROUTINE(wait_a_second) {
  struct timespec deadline = in_ms(CLOCK_REALTIME, 1000);
  pthread_mutex_lock(&mutex);
  while (!ready) assert(pthread_cond_timedwait(&condition, &mutex, &deadline) == 0);
  pthread_mutex_unlock(&mutex);
  return NULL;
}

ROUTINE(set_ready) {
  pthread_mutex_lock(&mutex);
  ready = 1;
  pthread_mutex_unlock(&mutex);
  return NULL;
}

ROUTINE(signal_one) { return set_ready(index), (void*)(long)pthread_cond_signal(&condition); }
ROUTINE(signal_all) { return set_ready(index), (void*)(long)pthread_cond_broadcast(&condition); }

/* Threads 0 and 1 start to wait in that order, and then get one signal. */
ROUTINE(wait_in_turn) {
  while (atomic_load(&word) != (long)index) continue;
  pthread_mutex_lock(&mutex);
  atomic_fetch_add(&word, 1);
  if ((long)index < 2) pthread_cond_wait(&condition, &mutex);
  assert((long)index != 1 || slots[0]);
  slots[(long)index] = 1;
  pthread_cond_signal(&condition);
  pthread_mutex_unlock(&mutex);
  return NULL;
}

ROUTINE(exchange) {
  slots[(long)index] = 1;
  if (pthread_barrier_wait(&barrier) == PTHREAD_BARRIER_SERIAL_THREAD) serial_threads++;
  assert(slots[0] && slots[1] && slots[2]);
  return NULL;
}

static void meet(unsigned parties) {
  pthread_barrier_init(&barrier, NULL, parties);
  together(exchange, exchange, exchange);
  assert(serial_threads == 1);
}

ROUTINE(post) { return add(index), (void*)(long)sem_post(&semaphore); }
ROUTINE(take) { return sem_wait(&semaphore), add(index); }

ROUTINE(take_patiently) {
  while (sem_wait(&semaphore) != 0) assert(errno == EINTR);
  return add(index);
}

static void set_data(void) { data++; }

ROUTINE(use_once) {
  pthread_once(&once, set_data);
  assert(data == 1);
  return NULL;
}

/* The three-state mutex of Drepper's "Futexes Are Tricky". */
ROUTINE(add_under_futex) {
  int seen = 0;
  if (!atomic_compare_exchange_strong(&word, &seen, 1))
    while (atomic_exchange(&word, 2) != 0) futex(&word, FUTEX_WAIT_PRIVATE, 2, NULL, 0);
  data++;
  if (atomic_exchange(&word, 0) == 2) futex(&word, FUTEX_WAKE_PRIVATE, 1, NULL, 0);
  return NULL;
}

static int wake_operation = FUTEX_WAKE_BITSET, wake_count = 2, wake_bits = 3;

ROUTINE(sleep_on_own_bit) {
  while (!word) futex(&word, FUTEX_WAIT_BITSET, 0, NULL, 1 << (long)index);
  return NULL;
}

ROUTINE(wake) {
  word = 1;
  futex(&word, wake_operation, wake_count, NULL, wake_bits);
  return NULL;
}

static void wake_two(void) { together(sleep_on_own_bit, sleep_on_own_bit, wake); }

static void join_twice(void) {
  pthread_t thread = start(idle, NULL);
  finish(thread);
  finish(thread);
}

static void outlive_main(void) {
  pthread_detach(start(wait_in_loop, NULL));
  signal_one(NULL);
  pthread_exit(NULL);
}

static void unlock(void* locked) { pthread_mutex_unlock(locked); }

ROUTINE(clean_up) {
  pthread_mutex_lock(&mutex);
  pthread_cleanup_push(unlock, &mutex);
  if (ready) pthread_exit(NULL);
  pthread_cleanup_pop(1);
  pthread_exit(NULL);
}

int main(int argc, char** argv) {
  pthread_spin_init(&spinlock, PTHREAD_PROCESS_PRIVATE);
  sem_init(&semaphore, 0, 0);
  SCENARIO("idle", together(idle, idle, idle));
  SCENARIO("join-twice", join_twice());
  SCENARIO("outlive-main", outlive_main());
  SCENARIO("clean-up", together(clean_up, clean_up, NULL));
  SCENARIO("clean-up-at-exit", (ready = 1, together(clean_up, clean_up, NULL)));
  SCENARIO("mutex", (together(add_locked, add_locked, add_locked), assert(data == 3)));
  SCENARIO("mutex-forgotten", together(add_locked, add, NULL));
  SCENARIO("mutex-order", together(lock_both, lock_both, NULL));
  SCENARIO("mutex-reinitialised", together(add_locked, reinitialise, NULL));
  SCENARIO("mutex-polling", together(poll_under_lock, set_ready, NULL));
  SCENARIO("mutex-polling-in-vain", together(poll_under_lock, add_locked, NULL));
  SCENARIO("trylock", together(add_trying, add_trying, add_trying));
  SCENARIO("trylock-failed", together(add_and_keep_lock, trust_failed_trylock, NULL));
  SCENARIO("spinlock", together(add_spinning, add_spinning, add_spinning));
  SCENARIO("rwlock", together(read_shared, write_exclusive, read_shared));
  SCENARIO("rwlock-writing-readers", together(write_shared, write_shared, NULL));
  SCENARIO("rwlock-recursive", together(read_twice, write_exclusive, NULL));
  SCENARIO("rwlock-recursive-behind-writer", (prefer_writers(), together(read_twice, write_exclusive, NULL)));
  SCENARIO("broadcast", together(wait_in_loop, wait_in_loop, signal_all));
  SCENARIO("signal-for-two", together(wait_in_loop, wait_in_loop, signal_one));
  SCENARIO("signal-in-order", together(wait_in_turn, wait_in_turn, wait_in_turn));
  SCENARIO("wait-in-loop", together(wait_in_loop, signal_one, NULL));
  SCENARIO("wait-once", together(wait_once, signal_one, NULL));
  SCENARIO("wait-a-second", together(wait_a_second, signal_one, NULL));
  SCENARIO("barrier", meet(3));
  SCENARIO("barrier-too-large", meet(4));
  SCENARIO("semaphore", together(post, take_patiently, NULL));
  SCENARIO("semaphore-unchecked", together(post, take, NULL));
  SCENARIO("once", together(use_once, use_once, use_once));
  SCENARIO("futex-mutex", together(add_under_futex, add_under_futex, add_under_futex));
  SCENARIO("futex-wake", wake_two());
  SCENARIO("futex-wake-one", (wake_count = 1, wake_two()));
  SCENARIO("futex-wake-one-bit", (wake_bits = 2, wake_two()));
  SCENARIO("futex-wake-private", (wake_operation = FUTEX_WAKE_PRIVATE, wake_two()));
  SCENARIO("futex-descriptor", futex(&word, FUTEX_FD, 1, NULL, 0));
  abort();
}
