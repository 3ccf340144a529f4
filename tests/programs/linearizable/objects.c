/* Objects that two processes share, in correct and wrong pairs. The first argument picks one, and a second
 * makes it wrong. */
#include <sched.h>
#include <shmcheck.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static struct shared { atomic_long words[2], flag; } * s;
static int is_child, wrong;

#define MARKED(operation, argument, result) \
  (shmcheck_call("object", operation, argument), shmcheck_return(result))

static long add(atomic_long* word, long amount) {
  if (!wrong) return atomic_fetch_add(word, amount);
  const long old = atomic_load(word);
  atomic_store(word, old + amount);
  return old;
}

static void counter(void) {
  shmcheck_specify("object", "register", 0);
  MARKED("add", 1, add(&s->words[0], 1));
}

static long lock(void) {
  if (wrong) {
    while (atomic_load(&s->flag) != 0) continue;
    atomic_store(&s->flag, 1);
  } else {
    while (atomic_exchange(&s->flag, 1) != 0) continue;
  }
  return SHMCHECK_ANY;
}

/* Nothing orders the two holders, and the lock guards nothing that could race. */
static void exclusion(void) {
  shmcheck_specify("object", "lock", 0);
  MARKED("lock", 0, lock());
  MARKED("unlock", 0, (atomic_store(&s->flag, 0), SHMCHECK_ANY));
}

/* A read may be stale however late it runs, unless the write happens before it. */
static void stale_read(void) {
  shmcheck_specify("object", "register", 0);
  if (is_child) {
    MARKED("write", 1, (atomic_store_explicit(&s->words[0], 1, memory_order_relaxed), SHMCHECK_ANY));
    atomic_store_explicit(&s->flag, 1, wrong ? memory_order_release : memory_order_relaxed);
  } else {
    while (!atomic_load_explicit(&s->flag, memory_order_acquire)) continue;
    MARKED("read", 0, atomic_load_explicit(&s->words[wrong], memory_order_relaxed));
  }
}

/* Each inserts its own key and looks for the other's. With stale reads both can miss. */
static void store_buffering(void) {
  const memory_order store = wrong ? memory_order_release : memory_order_seq_cst;
  const memory_order load = wrong ? memory_order_acquire : memory_order_seq_cst;
  shmcheck_specify("object", "set", 0);
  MARKED("insert", is_child, (atomic_store_explicit(&s->words[is_child], 1, store), 1));
  MARKED("contains", !is_child, atomic_load_explicit(&s->words[!is_child], load));
}

/* An addition in two steps is wrong only if its process is killed between them: nobody reads until it has
 * gone. */
static void killed(void) {
  shmcheck_specify("object", "register", 0);
  if (is_child) {
    MARKED("add", 2,
           wrong ? (atomic_fetch_add(&s->words[0], 1), atomic_fetch_add(&s->words[0], 1) - 1)
                 : atomic_fetch_add(&s->words[0], 2));
  } else {
    wait(NULL);
    MARKED("read", 0, atomic_load(&s->words[0]));
  }
}

static long apply_to_maximum(void* state, const struct shmcheck_operation* operation) {
  long* maximum = state;
  if (strcmp(operation->name, "get") == 0) return *maximum;
  if (operation->first > *maximum) *maximum = operation->first;
  return SHMCHECK_ANY;
}

static long offer(long value) {
  long old = atomic_load(&s->words[0]);
  if (wrong && old < value) atomic_store(&s->words[0], value);
  while (!wrong && old < value && !atomic_compare_exchange_strong(&s->words[0], &old, value)) continue;
  return SHMCHECK_ANY;
}

static void own_specification(void) {
  const long initial = 0;
  shmcheck_specify_by("object", apply_to_maximum, &initial, sizeof initial);
  MARKED("offer", 1 + is_child, offer(1 + is_child));
  MARKED("get", 0, atomic_load(&s->words[0]));
}

/* The wrong pop is a failed turn of a loop: it finds nothing while the second item is being stored. */
static void polling(void) {
  shmcheck_specify("object", "stack", 0);
  if (is_child) {
    MARKED("push", 1, (atomic_store(&s->words[0], 1), 1));
    MARKED("push", 2, (atomic_store(&s->words[0], wrong ? 0 : 1), atomic_store(&s->words[0], 2), 1));
  }
  for (long top = 0; !is_child && top != 2; sched_yield())
    MARKED("peek", 0, (top = atomic_load(&s->words[0])) == 0 ? SHMCHECK_NONE : top);
}

static void cancelled(void) {
  shmcheck_specify("object", "lock", 0);
  shmcheck_call("object", "try_lock", 0);
  wrong ? shmcheck_return(0) : shmcheck_cancel();
}

static long apply_with_atomic(void* state, const struct shmcheck_operation* operation) {
  return (void)state, atomic_load(&s->flag) + operation->first;
}

static void impure(void) {
  shmcheck_specify_by("object", apply_with_atomic, NULL, 0);
  MARKED("get", 0, 0);
}

static void unspecified(void) { MARKED("pop", 0, 0); }
static void unknown_kind(void) { shmcheck_specify("object", "heap", 0); }
static void unknown_operation(void) { shmcheck_specify("object", "queue", 0), MARKED("take", 0, 0); }
static void two_kinds(void) { shmcheck_specify("object", is_child ? "queue" : "stack", 0); }
static void lone_return(void) { shmcheck_return(0); }
static void two_calls(void) { MARKED("pop", 0, (MARKED("pop", 0, 0), 0)); }

int main(int argc, char** argv) {
#define SCENARIO(name) \
  { #name, name }
  static const struct {
    const char* name;
    void (*run)(void);
  } scenarios[] = {SCENARIO(counter),         SCENARIO(exclusion),    SCENARIO(stale_read),
                   SCENARIO(store_buffering), SCENARIO(killed),       SCENARIO(own_specification),
                   SCENARIO(polling),         SCENARIO(cancelled),    SCENARIO(impure),
                   SCENARIO(unspecified),     SCENARIO(unknown_kind), SCENARIO(unknown_operation),
                   SCENARIO(two_kinds),       SCENARIO(lone_return),  SCENARIO(two_calls)};
  s = mmap(NULL, sizeof *s, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  wrong = argc > 2;
  for (size_t index = 0; argc > 1 && index < sizeof scenarios / sizeof *scenarios; ++index) {
    if (strcmp(argv[1], scenarios[index].name) != 0) continue;
    is_child = fork() == 0;
    scenarios[index].run();
    return 0;
  }
  return 2;
}
