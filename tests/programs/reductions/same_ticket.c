/* Identical threads take a ticket lock once. The n! orders of the tickets differ only in the threads' names.
 * -DBROKEN waits without acquiring, which races. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#ifndef THREADS
#define THREADS 3
#endif

#ifdef BROKEN
#define ACQUIRE memory_order_relaxed
#else
#define ACQUIRE memory_order_acquire
#endif

static atomic_int next, serving;
static int guarded;

static void setup(void) {}
static void finish(void) { assert(guarded == THREADS); }

static void* worker(void* unused) {
  int ticket = atomic_fetch_add_explicit(&next, 1, memory_order_relaxed);
  while (atomic_load_explicit(&serving, ACQUIRE) != ticket) {
  }
  guarded++;
  atomic_store_explicit(&serving, ticket + 1, memory_order_release);
  return NULL;
}

#include "team.h"
