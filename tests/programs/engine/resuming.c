/* Searches that resume from checkpoints. After each read that the search comes back to, a rank changes
 * every kind of state, and checks that no other execution's change is left in it. */
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>

#include "scenarios.h"

enum { reads = 6 };

struct shared {
  atomic_int word[reads], sum;
  int counter[2];
};

static int global;
static atomic_int global_flag, global_other;
static _Thread_local int local;

struct state {
  struct shared* shared;
  int *on_stack, *on_heap, *mapped;
};

static int deep_count(int depth) {
  volatile char frame[200];
  frame[0] = 1;
  return frame[0] + (depth == 0 ? 0 : deep_count(depth - 1));
}

static void* read_and_change(void* argument) {
  const struct state* state = argument;
  pthread_key_t key;
  pthread_key_create(&key, NULL);
  const int first_descriptor = dup(0);
  for (int step = 0; step < reads; step++) {
    errno = step;
    const int seen = RELAXED(&state->shared->word[step]);
    assert(errno == step && global++ == step && local++ == step);
    assert((*state->on_stack)++ == step && (*state->on_heap)++ == step && (*state->mapped)++ == step);
    assert(state->shared->counter[1]++ == step && deep_count(seen * 20) == seen * 20 + 1);
    assert(pthread_getspecific(key) == (char*)NULL + step && dup(0) == first_descriptor + 1 + step);
    pthread_setspecific(key, (char*)NULL + step + 1);
    char* fresh = calloc(1, 40 + seen);
    assert(fresh[39]++ == 0);
    for (int store = 0; store < 8; store++) SET(&state->shared->sum, store);
  }
  return NULL;
}

static void run(struct shared* s, int rank, int in_thread) {
  if (rank == 0) {
    for (int step = 0; step < reads; step++) SET(&s->word[step], 1);
    return;
  }
  int on_stack = 0;
  struct state state = {s, &on_stack, calloc(1, sizeof(int)),
                        mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)};
  pthread_t thread;
  if (!in_thread) return (void)read_and_change(&state);
  pthread_create(&thread, NULL, read_and_change, &state);
  pthread_join(thread, NULL);
}

SCENARIO(in_a_process) { run(s, rank, 0); }
SCENARIO(in_a_thread) { run(s, rank, 1); }

/* The search learns early that reading 0 fails, but only such a turn races with the memset. */
static void wait_for(atomic_int* word) {
  while (!atomic_load_explicit(word, memory_order_acquire)) continue;
}

SCENARIO(race_in_a_known_failed_turn) {
  if (rank == 0) return wait_for(&s->word[0]);
  memset(&s->word[0], 0, sizeof s->word[0]);
  atomic_store_explicit(&s->word[0], 1, memory_order_release);
}

/* The same registers and stack wait for another value, which is in a global. */
SCENARIO(awaited_value_is_elsewhere) {
  if (rank == 1) {
    for (int value = 1; value <= 3; value++) SET(&s->word[0], value);
    return SET(&s->word[1], 1);
  }
  global = RELAXED(&s->word[1]) ? 1 : 3;
  while (RELAXED(&s->word[0]) < global) continue;
}

static void* set_flag_then_write(void* s) {
  struct shared* shared = s;
  shared->word[0] = 1;
  shared->word[1] = 1;
  shared->counter[0] = 1;
  return NULL;
}

/* Only a failed turn reads the counter, and the write comes after the flag. */
SCENARIO(race_after_a_failed_turn) {
  static struct shared own;
  pthread_t thread;
  pthread_create(&thread, NULL, set_flag_then_write, &own);
  while (!own.word[0]) assert(own.counter[0] != 2);
  pthread_join(thread, NULL);
}

SCENARIO(the_same_on_the_stack) {
  struct shared own = {0};
  pthread_t thread;
  pthread_create(&thread, NULL, set_flag_then_write, &own);
  while (!own.word[0]) assert(own.counter[0] != 2);
  pthread_join(thread, NULL);
}

static void* set_flag_then_write_there(void* counter) {
  SET(&global_flag, 1);
  for (int store = 0; store < 3; store++) SET(&global_other, store);
  *(int*)counter = 1;
  return NULL;
}

/* The stack is first shared after the search has set the failed turn aside. */
SCENARIO(stack_is_shared_late) {
  int counter = 0;
  pthread_t thread;
  pthread_create(&thread, NULL, set_flag_then_write_there, &counter);
  while (!RELAXED(&global_flag)) assert(counter != 2);
  pthread_join(thread, NULL);
}

static void add_often(atomic_int* word) {
  for (int turn = 0; turn < 5; turn++) atomic_fetch_add(word, 1);
}

static void* only_add(void* unused) {
  add_often(&global_flag);
  return unused;
}

static void* add_and_maybe_mark(void* place) {
  add_often(&global_flag);
  if (RELAXED(&global_flag) % 2 == 0) return NULL;
  setjmp(*(jmp_buf*)place);
  return place;
}

/* No hook announces what setjmp writes, here to the stack of a thread that is not running. */
SCENARIO(unseen_write_to_another_stack) {
  jmp_buf place = {0};
  pthread_t threads[2];
  void* marked = NULL;
  pthread_create(&threads[0], NULL, add_and_maybe_mark, place);
  pthread_create(&threads[1], NULL, only_add, NULL);
  pthread_join(threads[0], &marked);
  pthread_join(threads[1], NULL);
  assert(marked != NULL || memcmp(place, (jmp_buf){0}, sizeof place) == 0);
}

/* Too large to be copied whole. Which of its pages is touched depends on what was read. */
SCENARIO(in_a_sparse_segment) {
  if (rank == 0) return run(s, rank, 0);
  char* pages = mmap(NULL, 1 << 30, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  for (int step = 0; step < reads; step++) {
    const size_t place = (size_t)(2 * step + RELAXED(&s->word[step])) << 20;
    assert(pages[place]++ == 0 && pages[1]++ == step);
    for (int store = 0; store < 30; store++) SET(&s->sum, store);
  }
}

SCENARIOS(ENTRY(unseen_write_to_another_stack), ENTRY(stack_is_shared_late), ENTRY(race_after_a_failed_turn),
          ENTRY(the_same_on_the_stack), ENTRY(in_a_sparse_segment), ENTRY(in_a_process), ENTRY(in_a_thread),
          ENTRY(race_in_a_known_failed_turn), ENTRY(awaited_value_is_elsewhere))
