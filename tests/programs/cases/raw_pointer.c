/* A pointer stored in a segment means nothing to a peer that mapped it elsewhere. */
#include <assert.h>
#include <stdatomic.h>
#include <stddef.h>

struct shared {
  int value, *pointer;
  size_t offset;
  atomic_int ready;
};

static void rank_main(struct shared* s, int rank, int size) {
  if (rank == 0) {
    s->value = 7;
    s->pointer = &s->value;
    s->offset = offsetof(struct shared, value);
    atomic_store(&s->ready, 1);
  } else {
    while (!atomic_load(&s->ready)) {
    }
#ifdef FOLLOW_POINTER
    assert(*s->pointer == 7);
#else
    assert(*(int*)((char*)s + s->offset) == 7);
#endif
  }
}

#include "world.h"
