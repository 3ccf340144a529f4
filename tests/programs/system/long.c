/* Stress tests, too long for a whole graph. Each mistake comes only near the end. */
#include "common.h"

#include <sched.h>

enum { SLOTS = 64, LATE = 1000 };

static long turns = 100000;
static atomic_long head, tail, sum;
static long slots[SLOTS], count;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

static int errs_in(long turn) { return is_wrong && turn >= turns - LATE; }

static void* produce(void* unused) {
  for (long turn = 0; turn < turns; turn++) {
    while (turn - atomic_load_explicit(&tail, memory_order_acquire) == SLOTS) sched_yield();
    slots[turn % SLOTS] = turn;
    if (errs_in(turn))
      atomic_store_explicit(&head, turn + 1, memory_order_relaxed);
    else
      atomic_store_explicit(&head, turn + 1, memory_order_release);
  }
  return unused;
}

static void* consume(void* unused) {
  for (long turn = 0; turn < turns; turn++) {
    while (atomic_load_explicit(&head, memory_order_acquire) <= turn) sched_yield();
    assert(slots[turn % SLOTS] == turn);
    atomic_store_explicit(&tail, turn + 1, memory_order_release);
  }
  return unused;
}

static void ring(void) { together(produce, consume, NULL); }

/* Only a load of an older store can fail this. */
static void* publish(void* unused) {
  for (long turn = 1; turn <= turns; turn++) {
    atomic_store_explicit(&sum, turn, memory_order_relaxed);
    if (!is_wrong || turn < turns / 2) atomic_thread_fence(memory_order_release);
    atomic_store_explicit(&head, turn, memory_order_relaxed);
    while (atomic_load_explicit(&tail, memory_order_relaxed) < turn - 8) sched_yield();
  }
  return unused;
}

static void* follow(void* unused) {
  for (long seen = 0; seen < turns; atomic_store_explicit(&tail, seen, memory_order_relaxed)) {
    seen = atomic_load_explicit(&head, memory_order_acquire);
    assert(atomic_load_explicit(&sum, memory_order_relaxed) >= seen);
  }
  return unused;
}

static void stale_load(void) { together(publish, follow, NULL); }

/* The write is long forgotten when the read comes. */
static void* write_first(void* unused) {
  count = 1;
  for (long turn = 0; turn < 2 * turns; turn++) atomic_fetch_add_explicit(&sum, 1, memory_order_relaxed);
  if (is_wrong)
    atomic_store_explicit(&head, 1, memory_order_relaxed);
  else
    head = 1;
  return unused;
}

static void* read_last(void* unused) {
  while (head == 0) sched_yield();
  return count == 1 ? unused : NULL;
}

static void distant_race(void) { together(write_first, read_last, NULL); }

/* Peterson's lock needs the order of seq_cst accesses, also across what is forgotten. */
static void* count_in_turns(void* argument) {
  static atomic_int wants[2], yielder;
  const int side = argument != NULL;
  for (long turn = 0; turn < turns / 2; turn++) {
    wants[side] = 1;
    if (is_wrong && turn > turns / 4)
      atomic_store_explicit(&yielder, side, memory_order_release);
    else
      yielder = side;
    while (wants[!side] && yielder == side) sched_yield();
    count++;
    wants[side] = 0;
  }
  return NULL;
}

static void peterson(void) { together(count_in_turns, count_in_turns, NULL); }

static void* take_turns(void* side) {
  for (long turn = 0; turn < turns / 4; turn++) {
    pthread_mutex_lock(&mutex);
    while (count % 2 != (long)side) pthread_cond_wait(&changed, &mutex);
    count++;
    if (!is_wrong || turn < turns / 4 - LATE) pthread_cond_signal(&changed);
    pthread_mutex_unlock(&mutex);
  }
  return NULL;
}

static void ping_pong(void) { together(take_turns, take_turns, NULL); }

struct Node {
  struct Node* next;
};

static _Atomic(struct Node*) top;

static void* push_and_drain(void* unused) {
  for (long turn = 1; turn <= turns / 4; turn++) {
    struct Node* node = malloc(sizeof *node);
    node->next = top;
    while (!atomic_compare_exchange_weak(&top, &node->next, node)) continue;
    for (node = turn % 8 == 0 ? atomic_exchange(&top, NULL) : NULL; node != NULL; sum++) {
      struct Node *const done = node, *const next = node->next;
      free(done);
      node = errs_in(4 * turn) ? done->next : next;
    }
  }
  return unused;
}

static void stack(void) {
  together(push_and_drain, push_and_drain, push_and_drain);
  assert(sum == 3 * (turns / 4));
}

/* The waiter spins all the while, and its wait is in vain only if the count falls short. */
static void* count_up(void* unused) {
  for (long turn = is_wrong; turn < 2 * turns; turn++) sum++;
  return unused;
}

static void* await_count(void* unused) {
  while (sum < 2 * turns) continue;
  return unused;
}

static void long_wait(void) { together(count_up, await_count, NULL); }

static void* add_relaxed(void* unused) {
  for (long turn = turns; turn != 0; turn--) atomic_fetch_add_explicit(&sum, 1, memory_order_relaxed);
  return unused;
}

static void* add_in_order(void* unused) {
  for (long turn = turns; turn != 0; turn--) sum++;
  return unused;
}

static void* add_locked(void* unused) {
  for (long turn = turns / 2; turn != 0; turn--)
    pthread_mutex_lock(&mutex), count++, pthread_mutex_unlock(&mutex);
  return unused;
}

static void counts_in_doubles(void) {
  for (double time = 0; time < 30.0 * (double)turns && head == 0; time += 1) continue;
}

int main(int argc, char** argv) {
  is_wrong = argc > 2;
  if (getenv("TURNS") != NULL) turns = atol(getenv("TURNS"));
  SCENARIO_OF(ring);
  SCENARIO_OF(stale_load);
  SCENARIO_OF(distant_race);
  SCENARIO_OF(peterson);
  SCENARIO_OF(ping_pong);
  SCENARIO_OF(stack);
  SCENARIO_OF(long_wait);
  SCENARIO("relaxed_counter", together(add_relaxed, add_relaxed, add_relaxed));
  SCENARIO("counter", together(add_in_order, add_in_order, add_in_order));
  SCENARIO("mutex", together(add_locked, add_locked, add_locked));
  SCENARIO_OF(counts_in_doubles);
  abort();
}
