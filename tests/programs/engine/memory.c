/* Races byte by byte, older styles of synchronisation, and words that are accessed in several ways. */
#include <stdint.h>

#include "scenarios.h"

struct shared {
  char bytes[32];
  union {
    _Atomic uint64_t whole;
    _Atomic uint32_t half[2];
  };
  _Alignas(16) unsigned __int128 pair;
  volatile int old[2], seen[2];
  int word, data;
  atomic_int flag;
};

static void join(void) { assert(PMI_Barrier() == PMI_SUCCESS); }

SCENARIO(neighbouring_bytes) { s->bytes[rank] = 1; }
SCENARIO(adjacent_copies) { memcpy(s->bytes + 13 * rank, "thirteen char", 13); }
SCENARIO(overlapping_copies) { memcpy(s->bytes + 12 * rank, "thirteen char", 13); }

static void write_or_measure(struct shared* s, int rank, int written) {
  if (rank == 0) strcpy(s->bytes, "abc");
  join();
  rank == 0 ? (void)(s->bytes[written] = 0) : assert(strlen(s->bytes) == 3);
}

SCENARIO(beyond_the_string) { write_or_measure(s, rank, 4); }
SCENARIO(end_of_the_string) { write_or_measure(s, rank, 3); }

SCENARIO(cleared_then_atomic) {
  atomic_fetch_add(&s->flag, 1);
  join();
  if (rank == 0) memset(s, 0, sizeof *s);
  join();
  assert(atomic_fetch_add(&s->flag, 1) < 2);
}

SCENARIO(cleared_too_early) { rank == 0 ? (void)memset(s, 0, sizeof *s) : (void)s->flag; }

SCENARIO(halves_in_order) {
  if (rank == 0) s->whole = 0x200000001;
  join();
  assert(s->half[rank] == rank + 1U && s->whole == 0x200000001);
  join();
  s->half[rank] = 7;
  join();
  assert(s->whole == 0x700000007);
}

SCENARIO(halves_at_once) { rank == 0 ? (void)(s->whole = 1) : (void)s->half[1]; }

SCENARIO(double_word) {
  const unsigned __int128 step = (unsigned __int128)1 << 64 | 1;
  unsigned __int128 old = 0;
  while (!__atomic_compare_exchange_n(&s->pair, &old, old + step, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
    continue;
  join();
  assert(s->pair == 2 * step);
}

static void store_buffering(struct shared* s, int rank, void (*between)(struct shared*)) {
  s->old[rank] = 1;
  between(s);
  s->seen[rank] = s->old[!rank];
  join();
  assert(s->seen[0] || s->seen[1]);
}

static void nothing(struct shared* s) {}
static void full_fence(struct shared* s) { __sync_synchronize(); }
static void fence_instruction(struct shared* s) { __asm__ volatile("mfence" ::: "memory"); }
static void sync_update(struct shared* s) { __sync_fetch_and_add(&s->word, 1); }

SCENARIO(volatile_unfenced) { store_buffering(s, rank, nothing); }
SCENARIO(volatile_fenced) { store_buffering(s, rank, full_fence); }
SCENARIO(volatile_mfence) { store_buffering(s, rank, fence_instruction); }
SCENARIO(volatile_sync_update) { store_buffering(s, rank, sync_update); }

SCENARIO(volatile_lost_update) {
  s->old[0] = s->old[0] + 1;
  join();
  assert(s->old[0] == 2);
}

SCENARIO(sync_lock) {
  while (__sync_lock_test_and_set(&s->word, 1)) continue;
  s->data++;
  __sync_lock_release(&s->word);
}

SCENARIO(locked_assembly) { __asm__ volatile("lock negl (%0)" ::"r"(&s->word) : "memory"); }

/* C++20: a later relaxed store of the same thread does not continue a release sequence; an update does. */
static void release_then(struct shared* s, int rank, int by_update) {
  if (rank == 0) {
    s->data = 1;
    atomic_store_explicit(&s->flag, 1, memory_order_release);
    by_update ? (void)atomic_fetch_add_explicit(&s->flag, 1, memory_order_relaxed) : SET(&s->flag, 2);
  } else if (atomic_load_explicit(&s->flag, memory_order_acquire) == 2) {
    assert(s->data == 1);
  }
}

SCENARIO(sequence_by_update) { release_then(s, rank, 1); }
SCENARIO(sequence_by_store) { release_then(s, rank, 0); }

SCENARIO(torn_copy) {
  if (rank == 0) memset(s->bytes, 1, sizeof s->bytes);
  PMI_Barrier();
  assert(s->bytes[0] == s->bytes[31]);
}

SCENARIOS(ENTRY(neighbouring_bytes), ENTRY(adjacent_copies), ENTRY(overlapping_copies),
          ENTRY(beyond_the_string), ENTRY(end_of_the_string), ENTRY(cleared_then_atomic),
          ENTRY(cleared_too_early), ENTRY(halves_in_order), ENTRY(halves_at_once), ENTRY(double_word),
          ENTRY(volatile_unfenced), ENTRY(volatile_fenced), ENTRY(volatile_mfence),
          ENTRY(volatile_sync_update), ENTRY(volatile_lost_update), ENTRY(sync_lock), ENTRY(locked_assembly),
          ENTRY(sequence_by_update), ENTRY(sequence_by_store), ENTRY(torn_copy))
