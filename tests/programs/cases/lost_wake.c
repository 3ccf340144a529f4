/* The producer skips the wake when it sees no sleeper. That needs sequential consistency. */
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef ORDER
#define ORDER memory_order_seq_cst
#endif

struct shared {
  atomic_int item, sleepers, bell;
};

static void rank_main(struct shared* s, int rank, int size) {
  if (rank == 0) {
    atomic_store_explicit(&s->item, 1, ORDER);
    if (atomic_load_explicit(&s->sleepers, ORDER)) {
      atomic_store(&s->bell, 1);
      syscall(SYS_futex, &s->bell, FUTEX_WAKE, 1, NULL, NULL, 0);
    }
  } else {
    atomic_store_explicit(&s->sleepers, 1, ORDER);
    if (!atomic_load_explicit(&s->item, ORDER))
      while (!atomic_load(&s->bell)) syscall(SYS_futex, &s->bell, FUTEX_WAIT, 0, NULL, NULL, 0);
  }
}

#include "world.h"
