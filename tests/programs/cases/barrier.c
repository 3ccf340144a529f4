/* A central sense-reversing barrier that guards an all-to-all exchange of plain slots. */
#include <assert.h>
#include <stdatomic.h>

#ifndef ROUNDS
#define ROUNDS 1
#endif
#ifndef RELEASE
#define RELEASE memory_order_release
#endif

struct shared {
  atomic_int arrived, phase;
  int slot[16];
};

static void barrier(struct shared* s, int size, int* sense) {
  *sense = !*sense;
  if (atomic_fetch_add_explicit(&s->arrived, 1, memory_order_acq_rel) == size - 1) {
#ifdef RESET_LATE
    atomic_store_explicit(&s->phase, *sense, RELEASE);
    atomic_store_explicit(&s->arrived, 0, memory_order_release);
#else
    atomic_store_explicit(&s->arrived, 0, memory_order_relaxed);
    atomic_store_explicit(&s->phase, *sense, RELEASE);
#endif
  } else {
    while (atomic_load_explicit(&s->phase, memory_order_acquire) != *sense) {
    }
  }
}

static void rank_main(struct shared* s, int rank, int size) {
  int sense = 0;
  for (int round = 1; round <= ROUNDS; round++) {
    s->slot[rank] = round;
    barrier(s, size, &sense);
    for (int peer = 0; peer < size; peer++) assert(s->slot[peer] >= round);
#ifndef NO_SECOND_BARRIER
    barrier(s, size, &sense);
#endif
  }
}

#include "world.h"
