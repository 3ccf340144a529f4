/* Scenarios for annotations, suppressions and going on after a finding. The first argument picks one. */
#include <assert.h>
#include <shmcheck.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct shared {
  int statistic, payload;
  atomic_int ready, turns;
};

static struct shared* s;

static void count_visit(void) { s->statistic = 1; }
static void clear_visits(void) { s->statistic = 0; }

static void choices(int is_child) {
  unsigned bits = 0;
  for (int bit = 0; bit < 3; ++bit) bits = 2 * bits + shmcheck_choose(2);
  if (!is_child) shmcheck_assume(bits != 5);
  assert(is_child || bits != 5);
}

static void marks(int is_child) {
  if (is_child) {
    atomic_store(&s->ready, 1);
  } else if (atomic_load(&s->ready)) {
    SHMCHECK_MUST_REACH("the child was first");
  } else {
    shmcheck_reached("the parent was first");
  }
}

/* Both races are in every execution, the one on `statistic` always first. */
static void two_races(int is_child) {
  if (is_child) {
    count_visit();
    shmcheck_step("publish <b>&\"");
    s->payload = 7;
  } else {
    clear_visits();
    printf("</script><img src=x onerror=\"document.title='broken'\"> %d\n", s->payload);
  }
}

static void benign_race(int is_child) { is_child ? count_visit() : clear_visits(); }

/* What the racing read sees decides which atomic accesses follow. */
static void steering_race(int is_child) {
  for (int turn = 0; turn < 2; ++turn) {
    if (!is_child) {
      if (atomic_load_explicit(&s->ready, memory_order_relaxed) == 0) s->statistic = turn + 1;
      continue;
    }
    if (s->statistic == 2) atomic_fetch_add_explicit(&s->turns, 1, memory_order_relaxed);
    atomic_store_explicit(&s->ready, 1, memory_order_relaxed);
  }
}

static void first_check(int seen) { assert(seen != 0); }
static void second_check(int seen) { assert(seen != 1); }

static void two_assertions(int is_child) {
  if (is_child) {
    atomic_store(&s->ready, 1);
    atomic_store(&s->ready, 2);
    return;
  }
  const int seen = atomic_load(&s->ready);
  first_check(seen);
  second_check(seen);
}

static void long_race(int is_child) {
  for (int turn = 0; turn < 5000; ++turn) atomic_fetch_add_explicit(&s->turns, 1, memory_order_relaxed);
  if (is_child) {
    s->payload = 7;
    atomic_store_explicit(&s->ready, 1, memory_order_relaxed);
  } else {
    while (!atomic_load_explicit(&s->ready, memory_order_acquire)) continue;
    assert(s->payload == 7);
  }
}

static void lost_turn(int is_child) {
  if (is_child) atomic_store(&s->ready, 2);
  while (!is_child && atomic_load(&s->ready) != 1) continue;
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*run)(int is_child);
  } scenarios[] = {{"choices", choices},     {"marks", marks},
                   {"two-races", two_races}, {"benign-race", benign_race},
                   {"long-race", long_race}, {"two-assertions", two_assertions},
                   {"lost-turn", lost_turn}, {"steering-race", steering_race}};
  s = mmap(NULL, sizeof *s, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  for (size_t index = 0; argc > 1 && index < sizeof scenarios / sizeof *scenarios; ++index) {
    if (strcmp(argv[1], scenarios[index].name) != 0) continue;
    const pid_t child = fork();
    scenarios[index].run(child == 0);
    if (child != 0) waitpid(child, NULL, 0);
    return 0;
  }
  return 2;
}
