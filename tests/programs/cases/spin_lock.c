/* A compare-and-swap lock. With -DBACKOFF the wait loop counts its turns, as real ones do. */
#include <stdatomic.h>
#ifdef BACKOFF
#include <sched.h>
#endif

struct shared {
  atomic_int held;
  int guarded;
};

static void rank_main(struct shared* s, int rank, int size) {
  for (unsigned spins = 0;;) {
    int expected = 0;
    if (atomic_compare_exchange_strong_explicit(&s->held, &expected, 1, memory_order_acquire,
                                                memory_order_relaxed))
      break;
#ifdef BACKOFF
    if (++spins % 1000 == 0) sched_yield();
#endif
    (void)spins;
  }
  s->guarded++;
#ifdef FORGET_UNLOCK
  if (rank == 1) return;
#endif
  atomic_store_explicit(&s->held, 0, memory_order_release);
}

#include "world.h"
