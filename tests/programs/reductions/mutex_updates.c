/* Identical threads add to one total under a mutex; with -DRANKED each writes a slot of its own instead, so
 * the critical sections are disjoint. Every order ends in the same state. -DBROKEN unlocks too early, which
 * races. */
#include <assert.h>
#include <pthread.h>
#include <stdlib.h>

#ifndef THREADS
#define THREADS 3
#endif

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int slot[THREADS];

static void setup(void) {}

static void* worker(void* rank) {
  pthread_mutex_lock(&lock);
#ifdef BROKEN
  pthread_mutex_unlock(&lock);
  slot[0]++;
#else
  slot[(long)rank]++;
  pthread_mutex_unlock(&lock);
#endif
  return NULL;
}

static void finish(void) {
  int total = 0;
  for (int rank = 0; rank < THREADS; rank++) total += slot[rank];
  assert(total == THREADS);
}

#include "team.h"
