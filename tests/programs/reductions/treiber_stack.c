/* Identical threads each push a fresh node on a lock-free stack and pop one, retrying a failed
 * compare-and-swap. Nodes are never reused, so there is no ABA. -DBROKEN pushes without releasing, which
 * races. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#ifndef THREADS
#define THREADS 3
#endif

#ifdef BROKEN
#define PUBLISH memory_order_relaxed
#else
#define PUBLISH memory_order_release
#endif

struct node {
  struct node* below;
  int value;
};

static _Atomic(struct node*) top;

static void setup(void) {}
static void finish(void) { assert(atomic_load_explicit(&top, memory_order_relaxed) == NULL); }

static void* worker(void* unused) {
  struct node *mine = malloc(sizeof *mine), *seen;
  mine->value = 7;
  do {
    seen = atomic_load_explicit(&top, memory_order_relaxed);
    mine->below = seen;
  } while (!atomic_compare_exchange_strong_explicit(&top, &seen, mine, PUBLISH, memory_order_relaxed));

  struct node* taken;
  do {
    taken = seen = atomic_load_explicit(&top, memory_order_acquire);
    assert(taken);
  } while (!atomic_compare_exchange_strong_explicit(&top, &seen, taken->below, memory_order_relaxed,
                                                    memory_order_relaxed));
  assert(taken->value == 7);
  return NULL;
}

#include "team.h"
