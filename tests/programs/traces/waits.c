/* Hangs in which it is easy to blame the wrong thread. The first argument picks one. */
#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static atomic_int word;

static void run(void* (*body)(void*)) {
  pthread_t thread;
  pthread_create(&thread, NULL, body, NULL);
  pthread_join(thread, NULL);
}

static void* keep_mutex(void* unused) { return pthread_mutex_lock(&mutex), unused; }
static void* try_mutex(void* unused) { return (void)pthread_mutex_trylock(&mutex), unused; }
static void* use_mutex(void* unused) {
  return pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex), unused;
}
static void* keep_reading(void* unused) { return pthread_rwlock_rdlock(&rwlock), unused; }
static void* read_once(void* unused) {
  return pthread_rwlock_rdlock(&rwlock), pthread_rwlock_unlock(&rwlock), unused;
}
static void* raise_word(void* unused) { return atomic_exchange(&word, 1), unused; }

static void relock(void) {
  run(use_mutex);
  pthread_mutex_lock(&mutex);
  pthread_mutex_lock(&mutex);
}

static void failed_trylock(void) {
  run(keep_mutex);
  run(try_mutex);
  pthread_mutex_lock(&mutex);
}

static void remaining_reader(void) {
  run(keep_reading);
  run(read_once);
  pthread_rwlock_wrlock(&rwlock);
}

static void own_write(void) {
  run(raise_word);
  atomic_store(&word, 2);
  while (atomic_load(&word) != 1) continue;
}

static void futex_lock(void) {
  run(raise_word);
  while (atomic_exchange(&word, 2) != 0) syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 2, NULL, NULL, 0);
}

static void many_waiters(void) {
  pthread_t threads[4];
  pthread_mutex_lock(&mutex);
  for (int index = 0; index < 4; ++index) pthread_create(&threads[index], NULL, use_mutex, NULL);
  pthread_join(threads[0], NULL);
}

static void killed_holder(void) {
  atomic_int* lock = mmap(NULL, sizeof *lock, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  fork();
  while (atomic_exchange(lock, 1) != 0) continue;
  atomic_store(lock, 0);
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*run)(void);
  } scenarios[] = {{"relock", relock},
                   {"failed-trylock", failed_trylock},
                   {"remaining-reader", remaining_reader},
                   {"own-write", own_write},
                   {"futex-lock", futex_lock},
                   {"many-waiters", many_waiters},
                   {"killed-holder", killed_holder}};
  for (size_t index = 0; argc > 1 && index < sizeof scenarios / sizeof *scenarios; ++index) {
    if (strcmp(argv[1], scenarios[index].name) == 0) return scenarios[index].run(), 0;
  }
  return 2;
}
