/* One scenario for each rule of docs/waiting-loops.md. All run as threads of one rank. */
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "scenarios.h"

#define RELAXED(word) atomic_load_explicit(word, memory_order_relaxed)
#define SET(word, value) atomic_store_explicit(word, value, memory_order_relaxed)

static pthread_mutex_t mutex[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static atomic_int x, y, next, serving;
static int ready, data;
static long polls, limit;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

ROUTINE(nothing) {}
ROUTINE(set_x) { x = 1; }
ROUTINE(ring) { sem_post(&bell); }

/* ---- Polling under a lock */

static int is_ready(int sets) {
  pthread_mutex_lock(&mutex[0]);
  const int seen = ready |= sets;
  pthread_mutex_unlock(&mutex[0]);
  return seen;
}

static int is_ready_by_ticket(int sets) {
  for (const int ticket = next++; serving != ticket;) continue;
  const int seen = ready |= sets;
  serving++;
  return seen;
}

ROUTINE(set_ready) { is_ready(1); }
ROUTINE(poll_ready) {
  while (!is_ready(0)) continue;
}
ROUTINE(set_by_ticket) { is_ready_by_ticket(1); }
ROUTINE(poll_by_ticket) {
  while (!is_ready_by_ticket(0)) continue;
}
ROUTINE(give_up_polling) {
  for (long tries = 0; !is_ready(0); tries++) assert(tries < limit);
}
ROUTINE(poll_for_a_while) {
  for (long tries = 0; tries < limit && !is_ready(0); tries++) continue;
}
ROUTINE(poll_until_a_deadline) {
  for (const double end = now() + 2; !is_ready(0) && now() < end;) continue;
}
ROUTINE(work_under_the_lock) {
  for (long turn = 0; turn < limit; turn++) {
    pthread_mutex_lock(&mutex[0]);
    polls++;
    pthread_mutex_unlock(&mutex[0]);
  }
  ring();
}

/* ---- Loops that count */

ROUTINE(give_up_spinning) {
  for (long tries = 0; !x; tries++) assert(tries < limit);
}
ROUTINE(spin_for_a_while) {
  for (long tries = 0; tries < limit && !x; tries++) continue;
}
ROUTINE(count_until_stopped) {
  while (!x) y++;
}
ROUTINE(stop_at_the_limit) {
  while (y < limit) continue;
  x = 1;
}

/* ---- Values that come and go */

ROUTINE(blink) {
  while (!RELAXED(&x)) SET(&y, 1), SET(&y, 0);
  SET(&next, 1);
}
ROUTINE(await_three_blinks) {
  for (int blinks = 0; blinks < 3; blinks++) {
    while (!y) continue;
    while (y) continue;
  }
  x = 1;
}
ROUTINE(await_another_value) {
  while (y != 2) continue;
}
ROUTINE(look_after_the_loop) {
  SET(&x, 1);
  while (!RELAXED(&next)) continue;
  assert(!RELAXED(&y));
}

static void lock_both(int first) {
  for (;;) {
    pthread_mutex_lock(&mutex[first]);
    if (pthread_mutex_trylock(&mutex[!first]) == 0) break;
    pthread_mutex_unlock(&mutex[first]);
  }
  pthread_mutex_unlock(&mutex[0]);
  pthread_mutex_unlock(&mutex[1]);
}

ROUTINE(lock_in_order) { lock_both(0); }
ROUTINE(lock_in_reverse) { lock_both(1); }
ROUTINE(add_and_take_back) {
  while (x++ != 0) x--;
  x--;
}

/* ---- Spurious wake-ups and failures */

ROUTINE(add_weakly) {
  for (int old = RELAXED(&x); !atomic_compare_exchange_weak(&x, &old, old + 1);) continue;
}
ROUTINE(publish) {
  data = 1;
  atomic_store_explicit(&x, 1, memory_order_release);
}
ROUTINE(read_after_failing) {
  int expected = 1;
  if (!atomic_compare_exchange_weak_explicit(&x, &expected, 2, memory_order_acquire, memory_order_relaxed) &&
      expected == 1)
    polls = data;
}
ROUTINE(signal_under_the_mutex) {
  pthread_mutex_lock(&mutex[0]);
  ready = 1;
  pthread_cond_signal(&changed);
  pthread_mutex_unlock(&mutex[0]);
}
ROUTINE(wait_in_a_loop) {
  pthread_mutex_lock(&mutex[0]);
  for (x = 1; !ready; polls--) {
    polls++;
    pthread_cond_wait(&changed, &mutex[0]);
  }
  pthread_mutex_unlock(&mutex[0]);
}
/* The data is ordered only by the signal, which the waiter need not have got. */
ROUTINE(write_before_the_signal) {
  while (!x) continue;
  set_ready();
  data = 1;
  pthread_cond_signal(&changed);
}
ROUTINE(set_ready_much_later) {
  sleep(3);
  write_before_the_signal();
}
ROUTINE(wait_and_read) {
  wait_in_a_loop();
  polls = data;
}

/* ---- Time */

ROUTINE(sleep_and_expect_x) {
  usleep((unsigned)limit * 1000);
  assert(x);
}
ROUTINE(expect_x_at_the_start) { assert(!x); }
ROUTINE(sleep_and_set_x) {
  usleep((unsigned)limit * 1000);
  x = 1;
}
ROUTINE(answer_each_step) {
  for (int step = 1; step <= 3; step++) {
    while (x < step) continue;
    y = step;
  }
}
/* Only the last of the short sleeps is relied on, and it is the one that passes a whole second. */
ROUTINE(rely_on_the_last_sleep) {
  for (int step = 1; step <= 3; step++) {
    x = step;
    usleep(400000);
    while (step < 3 && y < step) continue;
  }
  assert(y == 3);
}
ROUTINE(sleep_and_ring) {
  usleep((unsigned)limit * 1000);
  ring();
}
ROUTINE(expect_the_bell) { assert(takes_bell_within(100)); }
ROUTINE(expect_the_bell_at_last) { assert(takes_bell_within(5000)); }
ROUTINE(time_out_and_set_x) { x = !takes_bell_within(100); }
ROUTINE(tick_until_stopped) {
  for (; !x; usleep(10000)) y++;
}
ROUTINE(stop_and_expect_ticks) {
  sleep_and_set_x();
  assert(y > 100);
}
ROUTINE(count_sleeps_until_x) {
  long sleeps = 0;
  for (; !x; usleep(1000)) sleeps++;
  assert(sleeps > limit - 1100 && sleeps < limit + 1100);
}
ROUTINE(look_between_time_outs) {
  while (!x) syscall(SYS_futex, &y, FUTEX_WAIT, 0, &(struct timespec){.tv_nsec = 100000000}, NULL, 0);
}
ROUTINE(write_then_read_the_clock) {
  data = 1;
  polls = now() > 0;
}
ROUTINE(read_the_clock_then_the_data) {
  usleep(1000);
  const double time = now();
  ready = time > 0 && data;
}

ROUTINE(await_x) {
  while (!x) continue;
}
ROUTINE(give_up_counting) {
  while (!x) assert(++y < limit);
}

int main(int argc, char** argv) {
  limit = argc > 2 ? atol(argv[2]) : 0;
  sem_init(&bell, 0, 0);
  SCENARIO("two-pollers", poll_ready, poll_ready, set_ready);
  SCENARIO("two-pollers-in-vain", poll_ready, poll_ready, NULL);
  SCENARIO("ticket-pollers", poll_by_ticket, poll_by_ticket, set_by_ticket);
  SCENARIO("ticket-pollers-in-vain", poll_by_ticket, poll_by_ticket, NULL);
  SCENARIO("gives-up-polling", set_ready, give_up_polling, NULL);
  SCENARIO("gives-up-beside-a-waiter", await_x, give_up_counting, set_x);
  SCENARIO("polls-for-a-while", set_ready, poll_for_a_while, NULL);
  SCENARIO("polls-until-a-deadline", nothing, poll_until_a_deadline, NULL);
  SCENARIO("contended-work", work_under_the_lock, work_under_the_lock, NULL);
  SCENARIO("work-beats-a-time-out", expect_the_bell, work_under_the_lock, NULL);
  SCENARIO("gives-up-spinning", set_x, give_up_spinning, NULL);
  SCENARIO("spins-alone", nothing, spin_for_a_while, NULL);
  SCENARIO("awaits-a-counter", count_until_stopped, stop_at_the_limit, NULL);
  SCENARIO("counter-until-a-time-out", count_until_stopped, time_out_and_set_x, NULL);
  SCENARIO("blinks-are-seen", blink, await_three_blinks, NULL);
  SCENARIO("blinks-in-vain", blink, await_another_value, NULL);
  SCENARIO("blink-is-seen-late", blink, look_after_the_loop, NULL);
  SCENARIO("same-order", lock_in_order, lock_in_order, NULL);
  SCENARIO("opposite-orders", lock_in_order, lock_in_reverse, NULL);
  SCENARIO("three-take-back", add_and_take_back, add_and_take_back, add_and_take_back);
  SCENARIO("weak-adds", add_weakly, add_weakly, add_weakly);
  SCENARIO("weak-failure-acquires-nothing", publish, read_after_failing, NULL);
  SCENARIO("counted-waiter", signal_under_the_mutex, wait_in_a_loop, NULL);
  SCENARIO("relies-on-the-signal", write_before_the_signal, wait_and_read, NULL);
  SCENARIO("relies-on-a-late-signal", set_ready_much_later, wait_and_read, NULL);
  SCENARIO("sleeps-for-a-peer", sleep_and_expect_x, set_x, NULL);
  SCENARIO("peer-sleeps", expect_x_at_the_start, sleep_and_set_x, NULL);
  SCENARIO("late-short-sleep", rely_on_the_last_sleep, answer_each_step, NULL);
  SCENARIO("time-out-beside-a-sleep", expect_the_bell, sleep_and_ring, NULL);
  SCENARIO("long-time-out-beside-a-sleep", expect_the_bell_at_last, sleep_and_ring, NULL);
  SCENARIO("ticks-during-a-sleep", tick_until_stopped, stop_and_expect_ticks, NULL);
  SCENARIO("counts-its-sleeps", count_sleeps_until_x, sleep_and_set_x, NULL);
  SCENARIO("periodic-look", look_between_time_outs, sleep_and_set_x, NULL);
  SCENARIO("periodic-look-in-vain", look_between_time_outs, look_between_time_outs, NULL);
  SCENARIO("clock-orders-nothing", write_then_read_the_clock, read_the_clock_then_the_data, NULL);
  return 2;
}
