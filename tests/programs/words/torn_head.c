/* A free list's head is an index and a tag, swapped as one word but read in halves. Reading the tag after
 * the link lets a pop, a pop and a push slip past the swap. -DRIGHT reads the tag first. */
#include <assert.h>
#include <stdint.h>

#define LOAD(word) __atomic_load_n(&(word), __ATOMIC_SEQ_CST)

union head {
  uint64_t whole;
  struct {
    uint32_t index, tag;
  };
};

/* Zeroed memory is the list 0, 1, 2...: a link is stored as its distance from the next cell. */
struct shared {
  union head head;
  uint32_t link[8], taken[8];
};

static int swap(struct shared* s, union head seen, uint32_t index) {
  union head next = {.index = index, .tag = seen.tag + 1};
  return __atomic_compare_exchange_n(&s->head.whole, &seen.whole, next.whole, 0, __ATOMIC_SEQ_CST,
                                     __ATOMIC_SEQ_CST);
}

static uint32_t pop(struct shared* s) {
  for (union head seen;;) {
#ifdef RIGHT
    seen.tag = LOAD(s->head.tag);
#endif
    seen.index = LOAD(s->head.index);
    uint32_t next = seen.index + 1 + LOAD(s->link[seen.index]);
#ifndef RIGHT
    seen.tag = LOAD(s->head.tag);
#endif
    if (!swap(s, seen, next)) continue;
    assert(__atomic_exchange_n(&s->taken[seen.index], 1, __ATOMIC_SEQ_CST) == 0);
    return seen.index;
  }
}

static void push(struct shared* s, uint32_t cell) {
  __atomic_store_n(&s->taken[cell], 0, __ATOMIC_SEQ_CST);
  union head seen;
  do {
    seen.whole = LOAD(s->head.whole);
    __atomic_store_n(&s->link[cell], seen.index - cell - 1, __ATOMIC_SEQ_CST);
  } while (!swap(s, seen, cell));
}

static void rank_main(struct shared* s, int rank, int size) {
  uint32_t first = pop(s);
  pop(s);
  if (rank == size - 1) push(s, first);
}

#include "../cases/world.h"
