/* Code for x86 alone: plain words between compiler barriers. By the language it races; as x86 runs it,
 * it is right, unless -DFLAG_FIRST sets the flag before the message. */
#include <assert.h>

#define COMPILER_BARRIER() __asm__ volatile("" ::: "memory")

struct shared {
  int ready, message;
};

static void rank_main(struct shared* s, int rank, int size) {
  if (rank == 0) {
#ifdef FLAG_FIRST
    s->ready = 1;
    COMPILER_BARRIER();
#endif
    s->message = 5;
    COMPILER_BARRIER();
    s->ready = 1;
    return;
  }
  while (!s->ready) COMPILER_BARRIER();
  assert(s->message == 5);
}

#include "../cases/world.h"
