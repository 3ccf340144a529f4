/* Loops that do nothing that others can see. Some are only long, and some are ended from outside. */
#include "../system/common.h"

#include <setjmp.h>

#ifndef TURNS_LOG
#define TURNS_LOG 27
#endif
static const unsigned long turns = 1UL << TURNS_LOG;

static unsigned long table[64];
static volatile unsigned long seed = 1;

/* The sums show that the registers come through each look at the loop unharmed. */
static void computes(void) {
  unsigned long sum = 0;
  double halves = 0;
  for (unsigned long turn = seed; turn <= turns; ++turn) {
    sum += turn ^ 1;
    halves += 0.5;
  }
  assert(sum == turns * (turns + 1) / 2 && halves == turns / 2.0);
}

static void fills_table(void) {
  for (unsigned long turn = 0; turn < turns / 4; ++turn) table[turn % 64] += seed;
  assert(table[0] == turns / 4 / 64);
}

/* On its way the count looks like uninitialised memory, so the run is followed an instruction at a time. */
static void counts_in_memory(void) {
  for (unsigned long turn = 0; turn < 3000000; ++turn) ++table[0];
  assert(table[0] == 3000000);
}

static unsigned long mixed(unsigned long value) { return (value ^ value >> 29) * 0xbf58476d1ce4e5b9; }

static void tests_high_bits(void) {
  unsigned long hash = 0;
  for (unsigned long turn = seed; turn >> TURNS_LOG == 0; ++turn) hash = hash * 33 + turn;
  assert(hash != 0);
}

static void tests_remainder(void) {
  unsigned long hash = 0;
  for (unsigned long turn = seed; turn % (turns - 1) != 0; ++turn) hash = hash * 33 + turn;
  assert(hash != 0);
}

static void searches_for_hash(void) {
  const unsigned long wanted = mixed(turns * seed);
  unsigned long input = 0;
  while (mixed(input) != wanted) ++input;
  assert(input == turns);
}

static void* idle(void* unused) {
  for (;;) continue;
  return unused;
}

static void* count(void* unused) {
  for (unsigned long turn = 0;; ++turn) table[turn % 64] = turn;
  return unused;
}

/* Its machine code has a way out. */
static void* stay_even(void* unused) {
  for (unsigned long value = 2 * seed; value % 2 == 0;) value = (value * 6 + 2) % 1000;
  return unused;
}

static void polls_with_delay(void) {
  static int is_set;
  while (!is_set) {
    for (volatile int turn = 0; turn < 500000; ++turn) continue;
  }
}

static atomic_int has_run;

static void* announce(void* unused) {
  has_run = 1;
  return unused;
}

/* Shrinking the failure tries the schedule that leads into the loop. */
static void fails_or_draws_for_ever(void) {
  start(announce, NULL);
  usleep(1);
  for (int look = 0; look < 3; ++look) assert(!has_run || look < 2);
  for (unsigned long bits = seed; bits != 0; bits ^= bits << 17) bits ^= bits << 13, bits ^= bits >> 7;
}

static Routine* loop;

static void outlives_main(void) {
  const pthread_t thread = start(loop, NULL);
  if (is_wrong) finish(thread);
}

static void is_killed(void) {
  const pid_t child = SPAWN(loop(NULL));
  if (!is_wrong) kill(child, SIGKILL);
  assert(WTERMSIG(status_of(child)) == SIGKILL);
}

static void leave(int signal) { _exit(signal == SIGALRM && !is_wrong ? 0 : 1); }

static void is_ended_by_alarm(void) {
  handle(SIGALRM, leave, 0);
  alarm(1);
  loop(NULL);
}

#ifdef JUMPS
static sigjmp_buf way_out;
static void jump_out(int signal) { siglongjmp(way_out, signal); }

static void counts_until_alarm(void) {
  volatile unsigned long count = 0;
  handle(SIGALRM, jump_out, 0);
  if (sigsetjmp(way_out, 1) == 0) {
    alarm(1);
    for (;;) ++count;
  }
  assert(count < 10);
}
#endif

static void note_clean_up(void* flag) { *(int*)flag = 1; }

static void* loop_until_cancelled(void* flag) {
  pthread_cleanup_push(note_clean_up, flag);
  if (!is_wrong) pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
  loop(NULL);
  pthread_cleanup_pop(0);
  return NULL;
}

static void is_cancelled(void) {
  static int has_cleaned_up;
  const pthread_t thread = start(loop_until_cancelled, &has_cleaned_up);
  pthread_cancel(thread);
  assert(finish(thread) == PTHREAD_CANCELED && has_cleaned_up);
}

int main(int argc, char** argv) {
  is_wrong = argc > 3;
  loop = argc < 3 || strcmp(argv[2], "idle") == 0 ? idle : strcmp(argv[2], "count") == 0 ? count : stay_even;
  SCENARIO_OF(computes);
  SCENARIO_OF(fills_table);
  SCENARIO_OF(counts_in_memory);
  SCENARIO_OF(tests_high_bits);
  SCENARIO_OF(tests_remainder);
  SCENARIO_OF(searches_for_hash);
  SCENARIO_OF(polls_with_delay);
  SCENARIO_OF(fails_or_draws_for_ever);
  SCENARIO_OF(outlives_main);
  SCENARIO_OF(is_killed);
  SCENARIO_OF(is_ended_by_alarm);
  SCENARIO_OF(is_cancelled);
#ifdef JUMPS
  SCENARIO_OF(counts_until_alarm);
#endif
  abort();
}
