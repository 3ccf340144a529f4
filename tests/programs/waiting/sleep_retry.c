/* A busy handler, as databases have: try the lock, sleep 100 ms, and give up after five seconds.
 * The holder needs a few instructions, so giving up takes a stalled peer: --faults timeouts. */
#include <assert.h>
#include <stdatomic.h>
#include <unistd.h>

struct shared {
  atomic_int busy;
  int rows;
};

static void rank_main(struct shared* s, int rank, int size) {
  for (int tries = 0; atomic_exchange(&s->busy, 1); tries++) {
    assert(tries < 50);
    usleep(100000);
  }
  s->rows++;
  atomic_store(&s->busy, 0);
}

#include "../cases/world.h"
