/* A ticket lock around a plain counter. */
#include <stdatomic.h>

#ifndef ACQUIRE
#define ACQUIRE memory_order_acquire
#endif

struct shared {
  atomic_int next, serving;
  int guarded;
};

static void rank_main(struct shared* s, int rank, int size) {
  int ticket = atomic_fetch_add_explicit(&s->next, 1, memory_order_relaxed);
  while (atomic_load_explicit(&s->serving, ACQUIRE) != ticket) {
  }
  s->guarded++;
  atomic_store_explicit(&s->serving, ticket + 1, memory_order_release);
}

#include "world.h"
