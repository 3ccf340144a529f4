/* Each case decides something by memory that it never set. With a second argument it sets the memory first.
 */
#include <alloca.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

struct job {
  char tag;
  int done;
  long id;
};
struct pair {
  int first;
  int second;
};

static bool sets;
static volatile int decisions;

APART static void decide(long value) {
  if (value == 42) decisions = 1;
}
/* Hides from the optimiser where the pointer came from. */
APART static void* hidden(void* pointer) {
  __asm__("" : "+r"(pointer));
  return pointer;
}

static void* fresh(size_t size) {
  void* block = hidden(malloc(size));
  return sets ? memset(block, 0, size) : block;
}

static void in_thread(void* (*routine)(void*), void* argument) {
  pthread_t thread;
  pthread_create(&thread, NULL, routine, argument);
  pthread_join(thread, NULL);
}

static void member(void) {
  struct job* job = fresh(sizeof *job);
  job->tag = 'a';
  if (job->done) decisions = 1;
}

static void flag(void) {
  struct {
    bool before, flag, after;
  }* flags = fresh(sizeof *flags);
  flags->before = flags->after = true;
  if (((__typeof__(flags))hidden(flags))->flag) decisions = 1;
}

static void real(void) {
  if (*(double*)fresh(sizeof(double)) * 2 > 1) decisions = 1;
}

static void grown(void) {
  int* numbers = realloc(calloc(2, sizeof(int)), 4 * sizeof(int));
  if (sets) numbers[3] = 0;
  decide(numbers[1]);
  decide(numbers[3]);
}

static void moved(void) { decide(*(int*)realloc(fresh(sizeof(int)), 64)); }

static void aligned(void) {
  long* numbers = aligned_alloc(64, 128);
  if (sets) numbers[9] = 0;
  decide(numbers[9]);
}

static void large(void) {
  int* numbers = malloc((size_t)3 << 30);
  if (sets) numbers[500000000] = 0;
  decide(numbers[500000000]);
  free(numbers);
}

static void index_(void) {
  static int table[4];
  decisions = ((int*)hidden(table))[*(unsigned*)fresh(sizeof(unsigned)) % 4];
}

static void nothing(void) {}
static void target(void) {
  void (**function)(void) = fresh(sizeof *function);
  if (sets) *function = nothing;
  (*function)();
}

static void counted(void) {
  int* count = fresh(sizeof *count);
  *count += 0x11111111;
  decide(*(int*)hidden(count));
}

static void bit_field(void) {
  struct {
    unsigned ready : 1, failed : 1;
  }* bits = fresh(sizeof *bits);
  bits->ready = 0;
  if (((__typeof__(bits))hidden(bits))->failed) decisions = 1;
}

static void half(void) {
  union {
    char narrow;
    int wide;
  }* word = fresh(sizeof *word);
  word->narrow = 42;
  decide(((__typeof__(word))hidden(word))->wide);
}

static void copied(void) {
  struct job *first = fresh(sizeof *first), second, third;
  first->tag = 'a';
  second = *first;
  memcpy(&third, hidden(&second), sizeof third);
  decide(third.done);
}

APART static struct pair swapped(struct pair pair) { return (struct pair){pair.second, pair.first}; }
static void passed(void) {
  struct pair* pair = fresh(sizeof *pair);
  pair->first = 1;
  struct pair result = swapped(*pair);
  decide(result.second);
  decide(result.first);
}

static void scalar(void) {
  int value;
  if (sets) value = decisions;
  decide(value);
}

static void array(void) {
  int numbers[100];
  for (int index = 0; index < 99 + sets; ++index) numbers[index] = index;
  decide(((int*)hidden(numbers))[99]);
}

APART static void maybe_set(int* result) {
  if (sets) *result = 1;
}
static void result(void) {
  int value;
  maybe_set(hidden(&value));
  decide(value);
}

static void next_turn(void) {
  for (int turn = 0; turn < 2; ++turn) {
    struct pair pair;
    if (turn == 0 || sets) pair.first = 1;
    decide(((struct pair*)hidden(&pair))->first);
  }
}

static void on_stack(void) {
  int* numbers = hidden(alloca(16 + decisions));
  if (sets) numbers[1] = 0;
  decide(numbers[1]);
}

static void variable_length(void) {
  int numbers[4 + decisions];
  if (sets) numbers[1] = 0;
  decide(((int*)hidden(numbers))[1]);
}

static void* read_variable(void* variable) {
  int copy = *(int*)variable;
  (void)copy;
  return NULL;
}
static void peers_variable(void) {
  int value;
  if (sets) value = 0;
  in_thread(read_variable, &value);
}

static void* count_up(void* count) {
  atomic_fetch_add((atomic_int*)count, 0x11111111);
  return NULL;
}
static void updated(void) {
  atomic_int* count = fresh(sizeof *count);
  in_thread(count_up, count);
  decide(atomic_load(count));
}

static void alone(void) { decide(atomic_exchange((atomic_int*)fresh(sizeof(int)), 1)); }

static void* read_upper_half(void* word) {
  decide(__atomic_load_n((unsigned long*)word, __ATOMIC_RELAXED) >> 32);
  return NULL;
}
static void* with_lower_half(void) { return memset(fresh(sizeof(long)), 1, sizeof(int)); }
static void upper_half(void) { in_thread(read_upper_half, with_lower_half()); }
static void own_upper_half(void) { read_upper_half(with_lower_half()); }

static void* claim(void* word) {
  atomic_compare_exchange_strong((atomic_int*)word, &(int){0}, 1);
  return NULL;
}
static void exchanged(void) { in_thread(claim, fresh(sizeof(int))); }

/* Only a stale read finds the word as it was allocated. */
static atomic_int ready;
static void* publish(void* word) {
  atomic_store_explicit((atomic_int*)word, 1, memory_order_relaxed);
  atomic_store_explicit(&ready, 1, sets ? memory_order_release : memory_order_relaxed);
  return NULL;
}
static void stale(void) {
  atomic_int* word = malloc(sizeof *word);
  pthread_t thread;
  pthread_create(&thread, NULL, publish, word);
  int value = atomic_load_explicit(word, memory_order_relaxed);
  if (atomic_load_explicit(&ready, memory_order_acquire)) {
    if (sets) value = atomic_load_explicit(word, memory_order_relaxed);
    decide(value);
  }
  pthread_join(thread, NULL);
}

static void* poll_once(void* word) {
  decide(*(volatile int*)word);
  return NULL;
}
static void polled(void) { in_thread(poll_once, fresh(sizeof(int))); }

static void forked(void) {
  struct pair* own = fresh(sizeof *own);
  struct pair* shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (fork() == 0) {
    own->first = 1;
    *shared = *own;
    _exit(0);
  }
  wait(NULL);
  decide(shared->first);
  decide(shared->second);
}

static void length(void) {
  char* text = fresh(8);
  text[0] = 'a';
  text[7] = '\0';
  decide(strlen(text));
}

static void compared(void) { decide(memcmp(fresh(4), "abcd", 4)); }
static void printed(void) { printf("%s %f %d\n", "a", 1.0, *(int*)fresh(sizeof(int))); }
static void argument(void) { usleep(*(unsigned*)fresh(sizeof(unsigned))); }
static void mutex(void) { pthread_mutex_lock(fresh(sizeof(pthread_mutex_t))); }

static void spin_lock(void) {
  pthread_spinlock_t* lock = malloc(sizeof *lock);
  if (sets) pthread_spin_init(lock, PTHREAD_PROCESS_PRIVATE);
  pthread_spin_lock(lock);
}

static void semaphore(void) {
  sem_t semaphore;
  if (sets) sem_init(&semaphore, 0, 0);
  sem_post(&semaphore);
}

static void nap(void) {
  struct timespec time;
  time.tv_sec = 0;
  if (sets) time.tv_nsec = 1;
  nanosleep(&time, NULL);
}

#define CASE(name) \
  { #name, name }
static const struct {
  const char* name;
  void (*run)(void);
} cases[] = {
    CASE(member),         CASE(flag),          CASE(real),        CASE(grown),     CASE(moved),
    CASE(aligned),        CASE(large),         {"index", index_}, CASE(target),    CASE(counted),
    CASE(bit_field),      CASE(half),          CASE(copied),      CASE(passed),    CASE(scalar),
    CASE(array),          CASE(result),        CASE(next_turn),   CASE(on_stack),  CASE(variable_length),
    CASE(peers_variable), CASE(updated),       CASE(alone),       CASE(exchanged), CASE(stale),
    CASE(polled),         CASE(forked),        CASE(length),      CASE(compared),  CASE(printed),
    CASE(argument),       CASE(mutex),         CASE(spin_lock),   CASE(semaphore), CASE(nap),
    CASE(upper_half),     CASE(own_upper_half)};

int main(int argc, char** argv) {
  sets = argc > 2;
  int found = 0;
  for (size_t index = 0; index < sizeof cases / sizeof *cases; ++index) {
    if (strcmp(argv[1], cases[index].name) != 0 && strcmp(argv[1], "all") != 0) continue;
    cases[index].run();
    found = 1;
  }
  return !found;
}
