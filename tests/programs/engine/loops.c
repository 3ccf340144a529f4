/* Waiting loops of every kind, and loops that only look like waits. Rank 0 is mostly the writer. */
#include <sched.h>
#include <time.h>

#include "scenarios.h"

struct shared {
  atomic_int x, y, lock, spins, flag[2], turn;
  int guarded, plain;
};

static void count_to(struct shared* s, int last) {
  for (int value = 1; value <= last; value++) SET(&s->x, value);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

SCENARIO(passing_values) {
  if (rank == 0) return count_to(s, 5);
  int seen;
  while ((seen = RELAXED(&s->x)) != 5) sched_yield();
}

SCENARIO(two_words) {
  if (rank == 0) {
    SET(&s->x, 1);
    SET(&s->y, 1);
  } else {
    while (!RELAXED(&s->x) || !RELAXED(&s->y)) __builtin_ia32_pause();
  }
}

SCENARIO(missed_pulse) {
  if (rank == 0) {
    SET(&s->x, 1);
    SET(&s->x, 0);
  } else {
    while (!RELAXED(&s->x)) continue;
  }
}

SCENARIO(remembers_failure) {
  if (rank == 0) return count_to(s, 1);
  int failed = 0;
  while (!RELAXED(&s->x)) failed = 1;
  assert(!failed);
}

SCENARIO(remembers_values) {
  if (rank == 0) return count_to(s, 4);
  unsigned seen = 0;
  for (int value; (value = RELAXED(&s->x)) != 4;) seen |= 1U << value;
  assert(seen != (1U << 1 | 1U << 3));
}

static int last_seen;
SCENARIO(remembers_in_global) {
  if (rank == 0) return count_to(s, 3);
  for (int value; (value = RELAXED(&s->x)) != 3;) last_seen = value;
  assert(last_seen != 1);
}

static void exchange_lock(struct shared* s) {
  while (atomic_exchange_explicit(&s->lock, 1, memory_order_acquire)) continue;
  s->guarded++;
}

SCENARIO(exchange) {
  exchange_lock(s);
  atomic_store_explicit(&s->lock, 0, memory_order_release);
}

SCENARIO(exchange_forgotten) {
  exchange_lock(s);
  if (rank != 1) atomic_store_explicit(&s->lock, 0, memory_order_release);
}

static void backoff_lock(struct shared* s) {
  for (unsigned delay = 1; atomic_exchange_explicit(&s->lock, 1, memory_order_acquire);) {
    for (unsigned i = 0; i < delay; i++) __builtin_ia32_pause();
    delay < 64 ? (void)(delay *= 2) : (void)usleep(10);
  }
  s->guarded++;
}

SCENARIO(backoff) {
  backoff_lock(s);
  atomic_store_explicit(&s->lock, 0, memory_order_release);
}

SCENARIO(backoff_forgotten) {
  backoff_lock(s);
  if (rank != 1) atomic_store_explicit(&s->lock, 0, memory_order_release);
}

SCENARIO(test_and_test_and_set) {
  do {
    while (RELAXED(&s->lock)) continue;
  } while (atomic_exchange_explicit(&s->lock, 1, memory_order_acquire));
  s->guarded++;
  atomic_store_explicit(&s->lock, 0, memory_order_release);
}

SCENARIO(compare_exchange_retry) {
  int old;
  do old = RELAXED(&s->x);
  while (!atomic_compare_exchange_weak(&s->x, &old, old + 1));
}

static int wait_a_while(struct shared* s, int limit) {
  int tries = 0;
  while (tries < limit && !RELAXED(&s->x)) tries++;
  return tries;
}

SCENARIO(gives_up_alone) { assert(wait_a_while(s, 500) == 500); }
SCENARIO(gives_up_late) { assert(wait_a_while(s, 200000) == 200000); }

SCENARIO(giving_up_is_a_bug) {
  if (rank == 0) return count_to(s, 1);
  assert(wait_a_while(s, 1000) < 1000);
}

SCENARIO(succeeds_on_last_try) {
  if (rank == 0) return count_to(s, 1);
  assert(wait_a_while(s, 100) != 99);
}

SCENARIO(short_loop_is_exact) {
  if (rank == 0) return count_to(s, 1);
  wait_a_while(s, 6);
}

/* The first waits end on the same write, so they look like turns of one loop. */
static void wait_in_a_loop(struct shared* s, int rank, int waits, unsigned* spins) {
  if (rank == 0) return count_to(s, 2);
  int before_last = 0;
  for (int wait = 1; wait <= waits; wait++) {
    int seen;
    while ((seen = RELAXED(&s->x)) < 1 + wait / waits) spins != NULL ? ++*spins : 0;
    if (wait < waits) before_last = seen;
  }
  assert(before_last != 1);
}

SCENARIO(third_wait_differs) { wait_in_a_loop(s, rank, 3, NULL); }
SCENARIO(late_wait_differs) { wait_in_a_loop(s, rank, 50, NULL); }
SCENARIO(late_counting_wait_differs) { wait_in_a_loop(s, rank, 50, &(unsigned){0}); }

SCENARIO(counts_and_checks_peer) {
  if (rank == 0) return count_to(s, 1);
  for (unsigned spins = 1; !RELAXED(&s->x); spins++) {
    if (spins % 100 == 0 && RELAXED(&s->y)) return;
  }
}

SCENARIO(bounded_spin_in_wait) {
  if (rank == 0) return count_to(s, 1);
  while (wait_a_while(s, 100) == 100 && !RELAXED(&s->y)) sched_yield();
}

SCENARIO(bounded_spin_in_vain) {
  while (wait_a_while(s, 100) == 100 && !RELAXED(&s->y)) sched_yield();
}

SCENARIO(deadline_with_peer) {
  if (rank == 0) return count_to(s, 1);
  for (const double end = now() + 2; !RELAXED(&s->x); usleep(1000)) assert(now() < end);
}

/* Without a sleep the peer may be slow for any time. */
SCENARIO(deadline_of_a_spin) {
  if (rank == 0) return count_to(s, 1);
  for (const double end = now() + 60; !RELAXED(&s->x);) assert(now() < end);
}

SCENARIO(deadline_alone) {
  for (const double end = now() + 60; !RELAXED(&s->x) && now() < end;) continue;
}

SCENARIO(waits_for_time) {
  const double end = now() + 0.5;
  while (now() < end) continue;
}

SCENARIO(shared_statistics) {
  if (rank == 0) return count_to(s, 1);
  while (!RELAXED(&s->x)) atomic_fetch_add_explicit(&s->spins, 1, memory_order_relaxed);
}

SCENARIO(shared_statistics_in_vain) {
  while (!RELAXED(&s->x)) atomic_fetch_add_explicit(&s->spins, 1, memory_order_relaxed);
}

SCENARIO(add_and_take_back) {
  while (atomic_fetch_add(&s->lock, 1) != 0) atomic_fetch_sub(&s->lock, 1);
  s->guarded++;
  atomic_fetch_sub(&s->lock, 1);
}

SCENARIO(raise_and_lower) {
  for (;;) {
    s->flag[rank] = 1;
    if (!s->flag[!rank]) break;
    s->flag[rank] = 0;
  }
  s->guarded++;
  s->flag[rank] = 0;
}

SCENARIO(peterson) {
  s->flag[rank] = 1;
  s->turn = !rank;
  while (s->flag[!rank] && s->turn != rank) continue;
  s->guarded++;
  s->flag[rank] = 0;
}

SCENARIO(sequence_lock) {
  if (rank == 0) {
    s->turn = 1;
    s->x = 7;
    s->y = 7;
    s->turn = 2;
    return;
  }
  int before, x, y;
  do {
    before = s->turn;
    x = s->x;
    y = s->y;
  } while (before % 2 != 0 || before != s->turn);
  assert(x == y);
}

SCENARIO(heartbeat) {
  int beats = 0;
  for (int look = 0; rank == 0 && look < 4; look++) beats += atomic_exchange(&s->x, 0);
  if (rank == 0) s->y = 1;
  while (!s->y) s->x = 1;
  assert(beats < 4);
}

SCENARIO(reads_under_lock_for_long) {
  int sum = 0;
  for (int turn = 0; turn < 5000; turn++) {
    while (atomic_exchange(&s->lock, 1)) continue;
    sum += s->plain + 1;
    s->lock = 0;
  }
  assert(sum == 5000);
}

/* Rank 0 gives up soon and then reports, for which rank 1 allows far longer. */
SCENARIO(shorter_limit_comes_first) {
  const double end = now() + (rank == 0 ? 0.1 : 60);
  if (rank == 0) {
    while (!RELAXED(&s->y) && now() < end) continue;
    return count_to(s, 1);
  }
  for (; !s->x; usleep(100000)) assert(now() < end);
}

SCENARIO(sleeps_take_time) {
  for (int turn = 0; turn < 100 && !RELAXED(&s->y); turn++) {
    const double start = now();
    usleep(1000);
    assert(now() - start >= 0.001);
  }
}

SCENARIO(fault_in_a_middle_turn) {
  for (int turn = 0; turn < 20 && !RELAXED(&s->y); turn++) assert(malloc(1) != NULL || turn != 10);
}

SCENARIO(plain_flag) {
  if (rank == 1) s->plain = 1;
  while (!s->plain) __asm__ volatile("" ::: "memory");
}

SCENARIO(long_but_no_wait) {
  for (int i = 0; i < 20000; i++) atomic_fetch_add(&s->flag[rank], RELAXED(&s->y) + 1);
  assert(s->flag[rank] == 20000);
}

SCENARIOS(ENTRY(passing_values), ENTRY(two_words), ENTRY(missed_pulse), ENTRY(remembers_failure),
          ENTRY(remembers_values), ENTRY(remembers_in_global), ENTRY(exchange), ENTRY(exchange_forgotten),
          ENTRY(backoff), ENTRY(backoff_forgotten), ENTRY(test_and_test_and_set),
          ENTRY(compare_exchange_retry), ENTRY(gives_up_alone), ENTRY(gives_up_late),
          ENTRY(giving_up_is_a_bug), ENTRY(succeeds_on_last_try), ENTRY(short_loop_is_exact),
          ENTRY(third_wait_differs), ENTRY(late_wait_differs), ENTRY(late_counting_wait_differs),
          ENTRY(counts_and_checks_peer), ENTRY(bounded_spin_in_wait), ENTRY(bounded_spin_in_vain),
          ENTRY(deadline_with_peer), ENTRY(deadline_of_a_spin), ENTRY(deadline_alone), ENTRY(waits_for_time),
          ENTRY(shared_statistics), ENTRY(shared_statistics_in_vain), ENTRY(add_and_take_back),
          ENTRY(raise_and_lower), ENTRY(peterson), ENTRY(sequence_lock), ENTRY(heartbeat),
          ENTRY(reads_under_lock_for_long), ENTRY(shorter_limit_comes_first), ENTRY(sleeps_take_time),
          ENTRY(fault_in_a_middle_turn), ENTRY(plain_flag), ENTRY(long_but_no_wait))
