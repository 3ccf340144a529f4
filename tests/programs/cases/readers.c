/* One writer and n - 1 readers: 2^(n-1) distinct executions, against n! interleavings. */
#include <stdatomic.h>

struct shared {
  atomic_int word;
};

static void rank_main(struct shared* s, int rank, int size) {
  if (rank == size - 1)
    atomic_store_explicit(&s->word, 1, memory_order_release);
  else
    (void)atomic_load_explicit(&s->word, memory_order_acquire);
}

#include "world.h"
