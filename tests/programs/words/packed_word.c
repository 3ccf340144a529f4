/* A semaphore keeps its tokens and its count of waiters in the halves of one word, as glibc's does: a post
 * updates all 64 bits, a waiter polls the lower 32. -DRELEASE=__ATOMIC_RELAXED loses the hand-over. */
#include <assert.h>
#include <stdint.h>

#ifndef RELEASE
#define RELEASE __ATOMIC_RELEASE
#endif

struct shared {
  union {
    uint64_t both;
    uint32_t tokens;
  };
  int message;
};

static void rank_main(struct shared* s, int rank, int size) {
  if (rank == size - 1) {
    s->message = 7;
    __atomic_fetch_add(&s->both, size - 1, RELEASE);
    return;
  }
  __atomic_fetch_add(&s->both, 1ull << 32, __ATOMIC_RELAXED);
  while (__atomic_load_n(&s->tokens, __ATOMIC_ACQUIRE) == 0) {
  }
  __atomic_fetch_sub(&s->both, (1ull << 32) + 1, __ATOMIC_RELAXED);
  assert(s->message == 7);
}

#include "../cases/world.h"
