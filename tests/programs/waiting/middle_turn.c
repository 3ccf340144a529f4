/* A bounded retry loop files the try on which it succeeded under a bucket. One bucket in the middle is
 * missing, so the bug needs the flag to arrive in a middle turn. -DRIGHT has every bucket. */
#include <assert.h>
#include <stdatomic.h>

#ifndef TRIES
#define TRIES 20
#endif

struct shared {
  atomic_int ready;
};

static int bucket(int attempt) {
  if (attempt < TRIES / 2) return 0;
#ifdef RIGHT
  if (attempt >= TRIES / 2) return 1;
#else
  if (attempt > TRIES / 2) return 1;
#endif
  return -1;
}

static void rank_main(struct shared* s, int rank, int size) {
  if (rank == size - 1) {
    atomic_store(&s->ready, 1);
    return;
  }
  int attempt = 0;
  while (attempt < TRIES && !atomic_load(&s->ready)) attempt++;
  assert(bucket(attempt) >= 0);
}

#include "../cases/world.h"
