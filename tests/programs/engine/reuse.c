/* Programs that can tell when malloc hands a freed address out again. With a second argument each is fixed.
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
  SCENARIO("churn", run_threads(churn, churn, churn));
  return 2;
}
