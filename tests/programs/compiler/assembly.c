/* Atomics that are written in inline assembly, in the forms that libraries use. */
#include <assert.h>
#include <stdint.h>
#include <x86intrin.h>

#include "../cases/job.h"
#include "../choose.h"

struct shared {
  volatile uint32_t word;
  volatile char lock;
  int flag;
  long count;
};

static struct shared* s;

static uint32_t exchange_if(volatile uint32_t* word, uint32_t expected, uint32_t desired) {
  __asm__ volatile("lock\n\tcmpxchg %2,%0" : "+m"(*word), "+a"(expected) : "r"(desired) : "cc");
  return expected;
}

static int swap_pointer(void** slot, void* expected, void* desired) {
  unsigned char done;
  __asm__ volatile("lock; cmpxchgq %3, %1; sete %0"
                   : "=a"(done)
                   : "m"(*slot), "a"(expected), "r"(desired)
                   : "cc", "memory");
  return done;
}

static int fetch_add(volatile uint32_t* word, int amount) {
  int old;
  __asm__ volatile("lock xadd %[old], %[word]"
                   : [word] "+m"(*word), [old] "=r"(old)
                   : "1"(amount)
                   : "memory");
  return old;
}

static char test_and_set(volatile char* lock) {
  char held = 1;
  __asm__ volatile("xchgb %1, %0" : "+q"(held), "+m"(*lock)::"memory");
  return held;
}

static int drop_is_last(short* count) {
  int is_zero;
  __asm__ volatile("lock decw %0" : "+m"(*count), "=@ccz"(is_zero)::"memory");
  return is_zero;
}

#define CHANGE_BIT(instruction, words, number)              \
  ({                                                        \
    _Bool was_set;                                          \
    __asm__ volatile("lock " instruction " %2, %0; setc %1" \
                     : "+m"(*(words)), "=q"(was_set)        \
                     : "r"(number)                          \
                     : "memory");                           \
    was_set;                                                \
  })

static void bits(void) {
  static uint32_t words[3];
  assert(!CHANGE_BIT("btsl", words + 1, 3) && CHANGE_BIT("btsl", words + 1, 3) && words[1] == 8);
  assert(!CHANGE_BIT("btcl", words + 1, 33) && !CHANGE_BIT("btcl", words + 1, -1));
  assert(words[0] == 1U << 31 && words[2] == 2);
  __asm__ volatile("lock notl %0" : "+m"(words[1]));
  assert(CHANGE_BIT("btrl", words + 1, 0) && words[1] == ~9U);
  __asm__ volatile("lock btrl $33, %0" : "+m"(words[1]));
  assert(words[1] == ~11U);
}

static uint64_t cycles(void) {
  uint32_t lower, upper;
  __asm__ volatile("lfence; rdtsc" : "=a"(lower), "=d"(upper));
  return (uint64_t)upper << 32 | lower;
}

static void counts_cycles(void) {
  const uint64_t before = cycles();
  while (__rdtsc() < before + 1000000) continue;
  unsigned processor;
  assert(cycles() > before + 1000000 && __rdtscp(&processor) > before && before >> 32 != 0);
}

static void values(void) {
  bits();
  counts_cycles();
  assert(exchange_if(&s->word, 1, 2) == 0 && exchange_if(&s->word, 0, 5) == 0);
  assert(fetch_add(&s->word, -2) == 5 && s->word == 3);
  __asm__ volatile("lock orl $0x10, (%0)" : : "r"(&s->word) : "memory");
  __asm__ volatile("lock andl %1, %0" : "+m"(s->word) : "ir"(~1));
  __asm__ volatile("lock xorl %1, %0" : "+m"(s->word) : "r"(6));
  __asm__ volatile("lock subl $-1, %0" : "=m"(s->word) : "m"(s->word));
  assert(s->word == 0x15);
  assert(test_and_set(&s->lock) == 0 && test_and_set(&s->lock) == 1);
  void* slot = NULL;
  assert(!swap_pointer(&slot, s, s) && swap_pointer(&slot, NULL, s) && slot == s);
  short counts[2] = {2, 7};
  assert(!drop_is_last(counts) && drop_is_last(counts) && counts[1] == 7);
}

static void spin_lock(void) {
  while (exchange_if(&s->word, 0, 1) != 0) continue;
  ++s->count;
  fetch_add(&s->word, -1);
}

/* Right on x86 alone, where a store that the compiler has not moved releases. */
static void barrier_unlock(void) {
  while (test_and_set(&s->lock)) continue;
  ++s->count;
  __asm__ volatile("" ::: "memory");
  s->lock = 0;
}

/* Without the clobber, the compiler may move the plain store. */
static void moved_flag(int clobbers) {
  int flag = 0;
  if (fetch_add(&s->word, 1) == 0) {
    s->count = 7;
    if (clobbers)
      __asm__ volatile("movl %1, %0" : "=m"(s->flag) : "ir"(1) : "memory");
    else
      __asm__ volatile("movl %1, %0" : "=m"(s->flag) : "ir"(1));
    return;
  }
  while (!flag) __asm__ volatile("movl %1, %0" : "=r"(flag) : "m"(s->flag) : "memory");
  assert(s->count == 7);
}

static void no_lock(void) {
  fetch_add(&s->word, 1);
  ++s->count;
}

static void loop_in_assembly(void) { __asm__ volatile("1: lock decl %0; jns 1b" : "+m"(s->word)::"memory"); }

int main(int argc, char** argv) {
  const struct job job = job_start();
  s = job_attach(job, sizeof *s);
  if (job.rank == 0) shm_unlink(job.segment);
  SCENARIO_OF(values);
  SCENARIO_OF(spin_lock);
  SCENARIO_OF(barrier_unlock);
  SCENARIO("moved_flag", moved_flag(1));
  SCENARIO("loosely_moved_flag", moved_flag(0));
  SCENARIO_OF(no_lock);
  SCENARIO_OF(loop_in_assembly);
  return 2;
}
