/* Each rank loads what the other stores afterwards. No execution of RC11 fails, but with relaxed orders ARM
 * can. The macros order the two, in both ranks or with -DONE_SIDED in one. */
#include <assert.h>
#include <stdatomic.h>

#ifndef LOAD
#define LOAD memory_order_relaxed
#endif
#ifndef FENCE
#define FENCE memory_order_relaxed
#endif
#ifndef STORE
#define STORE memory_order_relaxed
#endif
#ifdef ONE_SIDED
#define ORDER(order) (rank == 0 ? (order) : memory_order_relaxed)
#else
#define ORDER(order) order
#endif

struct shared {
  atomic_int word[2], ones;
};

static void rank_main(struct shared* s, int rank, int size) {
  const int seen = atomic_load_explicit(&s->word[rank], ORDER(LOAD));
  atomic_thread_fence(ORDER(FENCE));
  atomic_store_explicit(&s->word[!rank], 1, ORDER(STORE));
  assert(atomic_fetch_add(&s->ones, seen) + seen < size);
}

#include "../cases/world.h"
