/* A single-producer single-consumer ring of two cells that wraps around. */
#include <assert.h>
#include <stdatomic.h>

#ifndef ITEMS
#define ITEMS 4
#endif
#ifndef FREE_CELL
#define FREE_CELL memory_order_release
#endif

struct shared {
  atomic_int head, tail;
  int cell[2];
};

static void rank_main(struct shared* s, int rank, int size) {
  for (int item = 0; item < ITEMS; item++) {
    if (rank == 0) {
      while (item - atomic_load_explicit(&s->tail, memory_order_acquire) >= 2) {
      }
      s->cell[item % 2] = item;
      atomic_store_explicit(&s->head, item + 1, memory_order_release);
    } else {
      while (atomic_load_explicit(&s->head, memory_order_acquire) <= item) {
      }
      assert(s->cell[item % 2] == item);
      atomic_store_explicit(&s->tail, item + 1, FREE_CELL);
    }
  }
}

#include "world.h"
