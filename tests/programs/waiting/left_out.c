/* What the search must not lose when it drops or skips a loop's turns. */
#define _GNU_SOURCE
#include <assert.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "scenarios.h"

#define RELAXED(word) atomic_load_explicit(word, memory_order_relaxed)
#define SET(word, value) atomic_store_explicit(word, value, memory_order_relaxed)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static atomic_int x, y, never;
static int data, ready;
static long limit;

ROUTINE(set_x) { x = 1; }

/* ---- A local that a peer can reach */

static _Atomic(int*) published;

ROUTINE(count_in_a_published_local) {
  int turns = 0;
  published = &turns;
  while (!x) {
    pthread_mutex_lock(&mutex);
    if (turns < 3) turns++;
    pthread_mutex_unlock(&mutex);
  }
}
ROUTINE(expect_few_turns) {
  while (!published) continue;
  pthread_mutex_lock(&mutex);
  assert(*published < limit);
  pthread_mutex_unlock(&mutex);
  set_x();
}
ROUTINE(poll_a_published_local) {
  int is_done = 0;
  published = &is_done;
  for (int seen = 0; !seen;) {
    pthread_mutex_lock(&mutex);
    seen = is_done;
    pthread_mutex_unlock(&mutex);
  }
}
ROUTINE(set_the_published_local) {
  while (!published) continue;
  pthread_mutex_lock(&mutex);
  *published = 1;
  pthread_mutex_unlock(&mutex);
}

/* ---- Fences */

ROUTINE(spin_then_fence) {
  data = 1;
  for (int turn = 0; turn < 200; turn++) (void)RELAXED(&never);
  if (limit) atomic_thread_fence(memory_order_release);
  SET(&x, 1);
}
ROUTINE(fence_in_a_middle_turn) {
  for (int turn = 0; turn < 200; turn++) {
    (void)RELAXED(&never);
    if (turn == 100) data = 1;
    if (turn == limit) atomic_thread_fence(memory_order_release);
  }
  SET(&x, 1);
}
ROUTINE(read_the_data_after_x) {
  if (x) assert(data);
}

/* ---- Long loops that end */

ROUTINE(allocate_in_each_turn) {
  for (long turn = 0; turn < limit && !never; turn++) free(malloc(64));
  set_x();
}
ROUTINE(await_x) {
  while (!x) continue;
}
ROUTINE(spin_then_ring) {
  for (long turn = 0; turn < limit && !never; turn++) continue;
  sem_post(&bell);
}
ROUTINE(expect_the_bell) { assert(takes_bell_within(100)); }

/* ---- Sleeps */

ROUTINE(sleep_in_some_turns) {
  for (int turn = 1; !x; turn++) {
    assert(turn < limit);
    if (turn % 10 == 0) usleep(100000);
  }
}
ROUTINE(sleep_long_and_set_x) {
  sleep(3);
  set_x();
}
ROUTINE(await_y) {
  while (!y) continue;
}
ROUTINE(set_y_and_expect_no_x_yet) {
  y = 1;
  usleep(1000);
  assert(!x);
}
ROUTINE(blink_until_x) {
  while (!x) {
    y = 1;
    y = 0;
    usleep(1000);
  }
}
ROUTINE(sleep_and_expect_no_blink) {
  sleep(2);
  assert(!y);
  set_x();
}

/* ---- Waiters that write */

ROUTINE(poll_with_a_heartbeat) {
  for (int seen = 0; !seen; y = 1) {
    pthread_mutex_lock(&mutex);
    seen = ready;
    pthread_mutex_unlock(&mutex);
  }
}
ROUTINE(set_ready) {
  pthread_mutex_lock(&mutex);
  ready = 1;
  pthread_mutex_unlock(&mutex);
}
ROUTINE(wake_the_others_and_wait) {
  pthread_mutex_lock(&mutex);
  while (!ready) {
    pthread_cond_broadcast(&changed);
    pthread_cond_wait(&changed, &mutex);
  }
  pthread_mutex_unlock(&mutex);
}

/* ---- A spurious wake-up that does harm only if it comes late */

ROUTINE(set_ready_in_two_steps) {
  for (int step = 0; step < 2; step++) {
    sleep(3);
    pthread_mutex_lock(&mutex);
    if (++ready == 2) pthread_cond_signal(&changed);
    pthread_mutex_unlock(&mutex);
  }
}
ROUTINE(wait_for_both_steps) {
  pthread_mutex_lock(&mutex);
  do pthread_cond_wait(&changed, &mutex);
  while (limit && ready != 2);
  assert(ready != 1);
  pthread_mutex_unlock(&mutex);
}

ROUTINE(wait_once_and_ring) {
  pthread_mutex_lock(&mutex);
  if (!ready) pthread_cond_wait(&changed, &mutex);
  assert(ready != 1);
  pthread_mutex_unlock(&mutex);
  sem_post(&bell);
}
ROUTINE(set_ready_after_a_time_out) {
  if (!takes_bell_within(5000)) set_ready_in_two_steps();
}

/* ---- A poller that a write wakes is not carried along by the writer's next sleep */

ROUTINE(poll_and_set_x) {
  poll_with_a_heartbeat();
  set_x();
}
ROUTINE(set_ready_and_expect_x_later) {
  set_ready();
  sleep(10);
  assert(x);
}

int main(int argc, char** argv) {
  limit = argc > 2 ? atol(argv[2]) : 0;
  sem_init(&bell, 0, 0);
  SCENARIO("own-writes-to-a-published-local", count_in_a_published_local, expect_few_turns, NULL);
  SCENARIO("peer-writes-a-published-local", poll_a_published_local, set_the_published_local, NULL);
  SCENARIO("fence-after-the-loop", spin_then_fence, read_the_data_after_x, NULL);
  SCENARIO("fence-in-a-middle-turn", fence_in_a_middle_turn, read_the_data_after_x, NULL);
  SCENARIO("allocates-in-each-turn", allocate_in_each_turn, await_x, NULL);
  SCENARIO("long-spin-beats-a-time-out", expect_the_bell, spin_then_ring, NULL);
  SCENARIO("sleeps-in-some-turns", sleep_in_some_turns, set_x, NULL);
  SCENARIO("waiter-beside-a-sleeper", await_y, sleep_long_and_set_x, set_y_and_expect_no_x_yet);
  SCENARIO("blinks-during-a-sleep", blink_until_x, sleep_and_expect_no_blink, NULL);
  SCENARIO("polls-with-a-heartbeat", poll_with_a_heartbeat, poll_with_a_heartbeat, set_ready);
  SCENARIO("wake-each-other", wake_the_others_and_wait, wake_the_others_and_wait, NULL);
  SCENARIO("late-wake-up", set_ready_in_two_steps, wait_for_both_steps, NULL);
  SCENARIO("late-wake-up-after-a-time-out", set_ready_after_a_time_out, wait_once_and_ring, NULL);
  SCENARIO("poller-beside-a-later-sleep", poll_and_set_x, set_ready_and_expect_x_later, NULL);
  return 2;
}
