/* Atomic accesses of different sizes to one word, as locks and lock-free lists make them. */
#define _GNU_SOURCE
#include <limits.h>
#include <linux/futex.h>
#include <stdint.h>
#include <sys/syscall.h>

#include "../engine/scenarios.h"

struct shared {
  union {
    uint64_t whole;
    uint32_t half[2];
  };
  union {
    unsigned __int128 pair;
    uint64_t member[2];
  };
  int data;
};

static const uint64_t one_in_high_half = (uint64_t)1 << 32;

static void ticket_lock_with(struct shared* s, int unlock_order, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    const uint32_t ticket = __atomic_fetch_add(&s->whole, one_in_high_half, __ATOMIC_RELAXED) >> 32;
    while (__atomic_load_n(&s->half[0], __ATOMIC_ACQUIRE) != ticket) continue;
    ++s->data;
    __atomic_store_n(&s->half[0], ticket + 1, unlock_order);
  }
}

SCENARIO(ticket_lock) { ticket_lock_with(s, __ATOMIC_RELEASE, 1); }
SCENARIO(ticket_lock_twice) { ticket_lock_with(s, __ATOMIC_RELEASE, 2); }
SCENARIO(weak_ticket_lock) { ticket_lock_with(s, __ATOMIC_RELAXED, 1); }

/* Reading one half acquires nothing from a store to the other. */
static void publish_in_half(struct shared* s, int rank, int released_half) {
  if (rank == 0) {
    s->data = 1;
    __atomic_store_n(&s->half[released_half], 1, __ATOMIC_RELEASE);
    if (released_half == 0) __atomic_store_n(&s->half[1], 1, __ATOMIC_RELAXED);
  } else if (__atomic_load_n(&s->whole, __ATOMIC_RELAXED) >= one_in_high_half &&
             __atomic_load_n(&s->half[1], __ATOMIC_ACQUIRE) == 1) {
    assert(s->data == 1);
  }
}

SCENARIO(same_half) { publish_in_half(s, rank, 1); }
SCENARIO(other_half) { publish_in_half(s, rank, 0); }

static void read_pair_in_halves(struct shared* s, int rank, int order) {
  unsigned __int128 old = 0;
  if (rank == 0) {
    __atomic_compare_exchange_n(&s->pair, &old, (unsigned __int128)1 << 64 | 1, 0, __ATOMIC_RELAXED,
                                __ATOMIC_RELAXED);
  } else if (__atomic_load_n(&s->member[1], order) == 1) {
    assert(__atomic_load_n(&s->member[0], __ATOMIC_RELAXED) == 1);
  }
}

SCENARIO(pair_in_order) { read_pair_in_halves(s, rank, __ATOMIC_ACQUIRE); }
SCENARIO(pair_out_of_order) { read_pair_in_halves(s, rank, __ATOMIC_RELAXED); }

/* ARM can show the second store alone. */
SCENARIO(stores_overtake) {
  if (rank == 1) return assert(__atomic_load_n(&s->whole, __ATOMIC_ACQUIRE) != one_in_high_half);
  __atomic_store_n(&s->half[0], 1, __ATOMIC_RELAXED);
  __atomic_store_n(&s->half[1], 1, __ATOMIC_RELAXED);
}

/* One half is atomic, while the other is still plain. */
SCENARIO(plain_neighbour) {
  if (rank == 1) return __atomic_store_n(&s->half[0], 1, __ATOMIC_RELEASE);
  s->half[1] = 7;
  const uint64_t both = __atomic_load_n(&s->whole, __ATOMIC_ACQUIRE);
  assert(both >> 32 == 7);
}

/* As glibc's semaphore: tokens in the low half, on which waiters sleep, and their number in the high one. */
static void semaphore_with(struct shared* s, int rank, int counts_first) {
  if (rank == 0) {
    if (__atomic_fetch_add(&s->whole, 1, __ATOMIC_RELEASE) >> 32 != 0)
      syscall(SYS_futex, &s->half[0], FUTEX_WAKE, INT_MAX);
    return;
  }
  if (counts_first) __atomic_fetch_add(&s->whole, one_in_high_half, __ATOMIC_RELAXED);
  while (__atomic_load_n(&s->half[0], __ATOMIC_ACQUIRE) == 0)
    syscall(SYS_futex, &s->half[0], FUTEX_WAIT, 0, NULL);
}

SCENARIO(semaphore) { semaphore_with(s, rank, 1); }
SCENARIO(uncounted_waiter) { semaphore_with(s, rank, 0); }

SCENARIOS(ENTRY(ticket_lock), ENTRY(ticket_lock_twice), ENTRY(weak_ticket_lock), ENTRY(same_half),
          ENTRY(other_half), ENTRY(pair_in_order), ENTRY(pair_out_of_order), ENTRY(stores_overtake),
          ENTRY(plain_neighbour), ENTRY(semaphore), ENTRY(uncounted_waiter))
