/* A futex wait can return early: by a signal, or by its time-out while the peer is merely slow. */
#include <assert.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

struct shared {
  atomic_int done;
};

static void rank_main(struct shared* s, int rank, int size) {
  if (rank == 0) {
    atomic_store(&s->done, 1);
    syscall(SYS_futex, &s->done, FUTEX_WAKE, size, NULL, NULL, 0);
    return;
  }
  struct timespec patience = {.tv_sec = 2};
#ifdef WAIT_ONCE
  if (!atomic_load(&s->done)) syscall(SYS_futex, &s->done, FUTEX_WAIT, 0, &patience, NULL, 0);
#else
  while (!atomic_load(&s->done)) syscall(SYS_futex, &s->done, FUTEX_WAIT, 0, &patience, NULL, 0);
#endif
  assert(atomic_load(&s->done));
}

#include "world.h"
