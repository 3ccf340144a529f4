/* One long execution: two threads do OPS atomic operations in all. SHAPE 0 adds to one counter, 1 stores to
 * and loads from words of their own, 2 stores its own word and loads the other's, 3 is a ring, 4 a mutex, 5
 * is 2 in seq_cst. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#ifndef OPS
#define OPS 1000
#endif

#define THREADS 2
#define RANKED

static atomic_long word[2];
static long cell[16];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void setup(void) {}
static void finish(void) {}

static void* worker(void* argument) {
  long rank = (long)argument;
  for (long turn = 0; turn < OPS / 4; turn++) {
#if SHAPE == 0
    atomic_fetch_add_explicit(&word[0], 1, memory_order_relaxed);
    atomic_fetch_add_explicit(&word[0], 1, memory_order_relaxed);
#elif SHAPE == 1 || SHAPE == 2
    atomic_store_explicit(&word[rank], turn, memory_order_release);
    (void)atomic_load_explicit(&word[SHAPE == 1 ? rank : !rank], memory_order_acquire);
#elif SHAPE == 3
    while (atomic_load_explicit(&word[!rank], memory_order_acquire) <= (rank ? turn : turn - 16)) {
    }
    if (rank)
      assert(cell[turn % 16] == turn);
    else
      cell[turn % 16] = turn;
    atomic_store_explicit(&word[rank], turn + 1, memory_order_release);
#elif SHAPE == 4
    pthread_mutex_lock(&lock);
    cell[0]++;
    pthread_mutex_unlock(&lock);
#else
    atomic_store(&word[rank], turn);
    (void)atomic_load(&word[!rank]);
#endif
  }
  return NULL;
}

#include "team.h"
