/* Ranks write their slot, meet at a pthread barrier, read their neighbour's and meet again. Nobody looks at
 * the order of arrival, so one execution stands for all. -DBROKEN drops the second meeting, which races. */
#include <assert.h>
#include <pthread.h>
#include <stdlib.h>

#ifndef THREADS
#define THREADS 3
#endif

#define RANKED
#define ROUNDS 2

static pthread_barrier_t meeting;
static int slot[THREADS];

static void setup(void) { pthread_barrier_init(&meeting, NULL, THREADS); }
static void finish(void) {}

static void* worker(void* argument) {
  long rank = (long)argument;
  for (int round = 1; round <= ROUNDS; round++) {
    slot[rank] = round;
    pthread_barrier_wait(&meeting);
    assert(slot[(rank + 1) % THREADS] == round);
#ifndef BROKEN
    pthread_barrier_wait(&meeting);
#endif
  }
  return NULL;
}

#include "team.h"
