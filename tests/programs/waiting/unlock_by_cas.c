/* A correct program: it polls a flag under a lock whose release is a checked compare-exchange.
 * -DNEVER_SET is the real hang. */
#include <assert.h>
#include <stdatomic.h>

struct shared {
  atomic_int locked;
  int ready;
};

static void unlock(struct shared* s) {
  int held = 1, released = atomic_compare_exchange_strong(&s->locked, &held, 0);
  assert(released);
}

static void rank_main(struct shared* s, int rank, int size) {
  for (int done = 0; !done;) {
    while (atomic_exchange(&s->locked, 1)) {
    }
#ifndef NEVER_SET
    if (rank == size - 1) s->ready = 1;
#endif
    done = s->ready || rank == size - 1;
    unlock(s);
  }
}

#include "../cases/world.h"
