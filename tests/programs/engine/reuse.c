/* Programs that can tell when malloc hands a freed address out again. A second argument fixes the larger
 * ones.
 */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>

#include "../choose.h"

static int is_fixed;

struct settings {
  uintptr_t generation;
  int limit;
};

static uintptr_t key_of(const struct settings* settings) {
  return is_fixed ? settings->generation : (uintptr_t)settings;
}

static int cached_in_global(const struct settings* settings) {
  static uintptr_t key;
  static int limit;
  if (key != key_of(settings)) limit = settings->limit;
  key = key_of(settings);
  return limit;
}

/* The old address is never read back. */
static int cached_by_hash(const struct settings* settings) {
  static int limits[251];
  int* limit = &limits[key_of(settings) % 251];
  if (*limit == 0) *limit = settings->limit;
  return *limit;
}

static void use_cache(int (*cached_limit)(const struct settings*)) {
  for (int round = 1; round <= 2; ++round) {
    struct settings* settings = malloc(sizeof *settings);
    *settings = (struct settings){round, 10 * round};
    assert(cached_limit(settings) == 10 * round);
    free(settings);
  }
}

static void run_threads(void* (*first)(void*), void* (*second)(void*), void* (*third)(void*)) {
  void* (*bodies[])(void*) = {first, second, third};
  pthread_t threads[3];
  for (int index = 0; index < 3; ++index) pthread_create(&threads[index], NULL, bodies[index], NULL);
  for (int index = 0; index < 3; ++index) pthread_join(threads[index], NULL);
}

/* One thread claims the current job if it is still the one that it saw, and follows no pointer before that.
 * A second frees that job, and a third, which has not heard from the second, allocates the next. */
static _Atomic uintptr_t current;
static atomic_int round_number;

static uintptr_t tagged(const void* job, uintptr_t round) {
  return (uintptr_t)job | (is_fixed ? round << 48 : 0);
}
static void* untagged(uintptr_t word) { return (void*)(word << 16 >> 16); }

static void* retire(void* unused) {
  uintptr_t first = current;
  if (round_number == 0 && atomic_compare_exchange_strong(&current, &first, 0)) free(untagged(first));
  return unused;
}

static void* renew(void* unused) {
  int* job = malloc(sizeof *job);
  *job = 1;
  uintptr_t empty = 0;
  if (current != 0) return unused;
  round_number = 1;
  atomic_compare_exchange_strong(&current, &empty, tagged(job, 1));
  return unused;
}

static void* claim(void* unused) {
  uintptr_t seen = current;
  if (round_number != 0 || seen == 0 || !atomic_compare_exchange_strong(&current, &seen, 0)) return unused;
  assert(*(int*)untagged(seen) == 0);
  return unused;
}

static void swapped_pointer(void) {
  current = tagged(calloc(1, sizeof(int)), 0);
  run_threads(claim, retire, renew);
}

static _Atomic(void*) latest;

static void* allocate_latest(void* unused) {
  latest = malloc(8);
  return unused;
}

/* The thread that compares has freed the old block itself. */
static void freed_by_consumer(void) {
  void* seen = malloc(8);
  latest = seen;
  if (!is_fixed) free(seen);
  pthread_t thread;
  pthread_create(&thread, NULL, allocate_latest, NULL);
  pthread_join(thread, NULL);
  assert(latest != seen);
}

static char is_known[251];

static void* allocate_unknown(void* unused) {
  assert(!is_known[(uintptr_t)malloc(8) % sizeof is_known]);
  return unused;
}

/* The only `free` comes before there is a second thread, and its address is kept only as a hash. */
static void freed_before_threads(void) {
  void* block = malloc(8);
  is_known[(uintptr_t)block % sizeof is_known] = 1;
  free(block);
  pthread_t thread;
  pthread_create(&thread, NULL, allocate_unknown, NULL);
  pthread_join(thread, NULL);
}

static void* larger(void* old) { return free(old), malloc(24); }
static void* in_place(void* old) { return realloc(old, 24); }
static void* as_string(void* old) { return free(old), strdup("text"); }
static void* aligned(void* old) { return free(old), aligned_alloc(16, 16); }

static void differs_after(void* (*replace)(void*)) {
  static void* volatile kept;
  kept = malloc(16);
  assert(replace(kept) != kept);
}

/* A stale pointer is caught although its block could have come back. */
static void still_caught(void) {
  static int* kept;
  kept = calloc(1, sizeof *kept);
  free(kept);
  int* next = calloc(1, sizeof *next);
  assert(*(is_fixed ? next : kept) == 0);
}

/* Nobody keeps an address, so nothing is added to the search. */
static void* churn(void* unused) {
  for (int round = 0; round < 20; ++round) {
    int* volatile block = calloc(1, sizeof *block);
    assert(*block == 0);
    *block = 1;
    free(block);
  }
  return unused;
}

int main(int argc, char** argv) {
  is_fixed = argc > 2;
  SCENARIO("global", use_cache(cached_in_global));
  SCENARIO("hash", use_cache(cached_by_hash));
  SCENARIO_OF(swapped_pointer);
  SCENARIO_OF(still_caught);
  SCENARIO_OF(freed_by_consumer);
  SCENARIO_OF(freed_before_threads);
  SCENARIO("larger", differs_after(larger));
  SCENARIO("in_place", differs_after(in_place));
  SCENARIO("as_string", differs_after(as_string));
  SCENARIO("aligned", differs_after(aligned));
  SCENARIO("odd_alignment", free(aligned_alloc(argc + 1, 9)));
  SCENARIO("churn", run_threads(churn, churn, churn));
  return 2;
}
