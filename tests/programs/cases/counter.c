/* Two increments per rank: (2n)! / 2^n distinct executions. */
#include <stdatomic.h>

struct shared {
  atomic_int count;
};

static void rank_main(struct shared* s, int rank, int size) {
  atomic_fetch_add_explicit(&s->count, 1, memory_order_relaxed);
  atomic_fetch_add_explicit(&s->count, 1, memory_order_relaxed);
}

#include "world.h"
