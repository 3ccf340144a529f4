/* What the C programs of this folder share. Each runs the scenario that its first argument names. */
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "../choose.h"

#define FAILS_WITH(error, call) ((call) == -1 && errno == (error))

typedef void* Routine(void*);

static inline pthread_t start(Routine* routine, void* argument) {
  pthread_t thread;
  assert(pthread_create(&thread, NULL, routine, argument) == 0);
  return thread;
}

static inline void* finish(pthread_t thread) {
  void* result;
  assert(pthread_join(thread, &result) == 0);
  return result;
}

/* Runs up to three routines at once. */
static inline void together(Routine* first, Routine* second, Routine* third) {
  Routine* routines[] = {first, second, third};
  pthread_t threads[3];
  for (long index = 0; index < 3 && routines[index]; index++)
    threads[index] = start(routines[index], (void*)index);
  for (int index = 0; index < 3 && routines[index]; index++) finish(threads[index]);
}

static inline struct timespec in_ms(clockid_t clock, long ms) {
  struct timespec time;
  clock_gettime(clock, &time);
  time.tv_nsec += ms * 1000000;
  time.tv_sec += time.tv_nsec / 1000000000;
  time.tv_nsec %= 1000000000;
  return time;
}

static inline long futex(void* word, int operation, int value, const struct timespec* timeout, int bits) {
  return syscall(SYS_futex, word, operation, value, timeout, NULL, bits);
}

static inline void init_mutex(pthread_mutex_t* mutex, int type, int shared, int robust) {
  pthread_mutexattr_t attributes;
  assert(pthread_mutexattr_init(&attributes) == 0);
  assert(pthread_mutexattr_settype(&attributes, type) == 0);
  assert(pthread_mutexattr_setpshared(&attributes, shared) == 0);
  assert(pthread_mutexattr_setrobust(&attributes, robust) == 0);
  assert(pthread_mutex_init(mutex, &attributes) == 0);
  assert(pthread_mutexattr_destroy(&attributes) == 0);
}

static inline void init_condition(pthread_cond_t* condition, int shared, clockid_t clock) {
  pthread_condattr_t attributes;
  assert(pthread_condattr_init(&attributes) == 0);
  assert(pthread_condattr_setpshared(&attributes, shared) == 0);
  assert(pthread_condattr_setclock(&attributes, clock) == 0);
  assert(pthread_cond_init(condition, &attributes) == 0);
}
