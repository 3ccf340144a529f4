/* Identical threads bump a statistics counter twice and drop the results; it is read only after the joins, so
 * the additions commute. -DBROKEN splits each addition into a load and a store, which loses one. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#ifndef THREADS
#define THREADS 3
#endif

static atomic_int hits;

static void setup(void) {}
static void finish(void) { assert(atomic_load_explicit(&hits, memory_order_relaxed) == 2 * THREADS); }

static void* worker(void* unused) {
  for (int turn = 0; turn < 2; turn++) {
#ifdef BROKEN
    atomic_store_explicit(&hits, atomic_load_explicit(&hits, memory_order_relaxed) + 1, memory_order_relaxed);
#else
    atomic_fetch_add_explicit(&hits, 1, memory_order_relaxed);
#endif
  }
  return NULL;
}

#include "team.h"
