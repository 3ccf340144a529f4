/* Each rank raises its flag, then looks at its neighbour's. With -DCHECK, someone must see one. */
#include <assert.h>
#include <stdatomic.h>

#ifndef ORDER
#define ORDER memory_order_relaxed
#endif

struct shared {
  atomic_int flag[24], blind;
};

static void rank_main(struct shared* s, int rank, int size) {
  atomic_store_explicit(&s->flag[rank], 1, ORDER);
  int seen = atomic_load_explicit(&s->flag[(rank + 1) % size], ORDER);
#ifdef CHECK
  if (!seen) assert(atomic_fetch_add_explicit(&s->blind, 1, memory_order_relaxed) != size - 1);
#endif
  (void)seen;
}

#include "world.h"
