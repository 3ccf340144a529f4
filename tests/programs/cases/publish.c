/* Older runtimes publish with a volatile flag and standalone fences. */
#include <assert.h>
#include <string.h>

struct shared {
  char payload[40];
  volatile int ready;
};

static void rank_main(struct shared* s, int rank, int size) {
  char message[40] = "fragment";
  if (rank == 0) {
    memcpy(s->payload, message, sizeof message);
#ifdef FENCE_TOO_LATE
    s->ready = 1;
    __atomic_thread_fence(__ATOMIC_RELEASE);
#else
    __atomic_thread_fence(__ATOMIC_RELEASE);
    s->ready = 1;
#endif
  } else {
    while (!s->ready) {
    }
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    assert(strcmp(s->payload, message) == 0);
  }
}

#include "world.h"
