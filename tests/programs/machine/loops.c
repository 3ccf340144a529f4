/* Loops that wait while three words are 1, and end once they are 4.
 * A failed turn of a `forgets_` loop leaves nothing behind; the first of a `remembers_` loop does. */
#include <assert.h>
#include <linux/futex.h>
#include <sched.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define CALLED __attribute__((noinline)) static
#define LOAD(word) atomic_load_explicit(word, memory_order_acquire)
enum { READY = 4 };

void keep(long* pointer);
long* kept_pointer(void);
long seventh(long a, long b, long c, long d, long e, long f, long g);

CALLED int peek(atomic_int* word) { return LOAD(word); }
CALLED int is_ready(atomic_int* word) {
  int value = peek(word);
  return value == READY;
}
CALLED void die(const char* why) {
  fputs(why, stderr);
  abort();
}

long forgets_load(atomic_int* w) {
  while (LOAD(w) != READY) {
  }
  return 0;
}

long forgets_assigned(atomic_int* w) {
  int value;
  while ((value = LOAD(w)) != READY) __builtin_ia32_pause();
  assert(value == READY);
  return value;
}

long forgets_volatile(atomic_int* w) {
  while (*(volatile int*)w != READY) {
  }
  return 0;
}

CALLED void await_phase(atomic_int* phase, int* sense) {
  *sense += 1;
  while (LOAD(phase) != *sense) {
  }
}

long forgets_barrier(atomic_int* w) {
  int sense = READY - 1;
  await_phase(w, &sense);
  return sense;
}

long forgets_beside_escaped(atomic_int* w) {
  long sense = READY;
  char message[40];
  keep(&sense);
  snprintf(message, sizeof message, "%ld", sense);
  while (LOAD(w) != sense) sched_yield();
  return message[0] + *kept_pointer();
}

long forgets_ticket(atomic_int* w) {
  int ticket = atomic_fetch_add(&w[1], 1) + 3;
  while (LOAD(w) != ticket) {
  }
  atomic_store(w, ticket + 1);
  return ticket;
}

long forgets_ring(atomic_int* w) {
  long sum = 0;
  for (int item = 2; item < READY; item++) {
    while (LOAD(w) <= item) {
    }
    sum += item;
  }
  return sum;
}

long forgets_spin_lock(atomic_int* w) {
  for (;;) {
    int expected = READY;
    if (atomic_compare_exchange_strong(w, &expected, 1)) return 0;
  }
}

long forgets_reset_expected(atomic_int* w) {
  int expected = READY;
  while (!atomic_compare_exchange_weak(w, &expected, 1)) expected = READY;
  return expected;
}

long forgets_test_and_test_and_set(atomic_int* w) {
  do {
    while (LOAD(w) != READY) __asm__ volatile("pause" ::: "memory");
  } while (atomic_exchange(w, 1) != READY);
  return 0;
}

long forgets_load_then_compare_exchange(atomic_int* w) {
  for (;;) {
    int seen = LOAD(w);
    if (seen == READY && atomic_compare_exchange_weak(w, &seen, seen + 1)) return seen;
  }
}

long forgets_mcs(atomic_int* w) {
  struct {
    long next;
    atomic_int granted;
  } node = {7, 0};
  keep(&node.next);
  while (!LOAD(&node.granted) && LOAD(w) != READY) {
  }
  return node.next;
}

long forgets_seqlock(atomic_int* w) {
  int before, after, first, second;
  do {
    before = LOAD(w);
    first = LOAD(&w[1]);
    second = LOAD(&w[2]);
    atomic_thread_fence(memory_order_acquire);
    after = LOAD(w);
  } while (before != after || before % 2 != 0);
  return first + second;
}

long forgets_peterson(atomic_int* w) {
  atomic_store(&w[2], 1);
  while (atomic_load(w) == 1 && atomic_load(&w[1]) == 1) {
  }
  return 0;
}

long forgets_in_helpers(atomic_int* w) {
  while (!is_ready(w)) sched_yield();
  return 0;
}

long forgets_futex(atomic_int* w) {
  struct timespec patience = {0, 1000};
  int value;
  while ((value = LOAD(w)) != READY) syscall(SYS_futex, w, FUTEX_WAIT, value + 1, &patience, NULL, 0);
  return syscall(SYS_getpid) > 0;
}

long forgets_sleep(atomic_int* w) {
  while (LOAD(w) != READY) {
    struct timespec nap = {0, 1};
    nanosleep(&nap, NULL);
  }
  return 0;
}

CALLED int try_receive(atomic_int* w, long* into) {
  long message[4];
  if (LOAD(w) != READY) return 0;
  memset(message, 1, sizeof message);
  keep(message);
  *into = *kept_pointer();
  return 1;
}

long forgets_unwritten_buffer(atomic_int* w) {
  long message;
  while (!try_receive(w, &message)) {
  }
  return message;
}

long forgets_switch(atomic_int* w) {
  for (;;) {
    int state = LOAD(w);
    switch (state) {
      case 0: die("no state"); break;
      case 1: sched_yield(); break;
      case 2: usleep(1); break;
      case 3: return getpid();
      case READY: return state;
      case 5: return getppid();
    }
  }
}

long forgets_in_large_frame(atomic_int* w) {
  char buffer[70000];
  snprintf(buffer, sizeof buffer, "%d", READY);
  while (LOAD(w) != READY) {
  }
  return snprintf(buffer + 1, 9, "%d", buffer[0]);
}

long remembers_failure(atomic_int* w) {
  int failed = 0;
  while (LOAD(w) != READY) failed = 1;
  return failed;
}

long remembers_last(atomic_int* w) {
  int last = 0, value;
  while ((value = LOAD(w)) != READY) last = value;
  atomic_store(&w[1], last);
  return 0;
}

long remembers_spins(atomic_int* w) {
  unsigned spins = 0;
  while (!is_ready(w)) {
    if (++spins % 1000 == 0) sched_yield();
  }
  return 0;
}

long remembers_expected(atomic_int* w) {
  int expected = 0;
  while (LOAD(w) != READY) atomic_compare_exchange_strong(w, &expected, expected);
  return atomic_compare_exchange_strong(&w[1], &expected, 9) + expected;
}

CALLED void count_turns(atomic_int* w, int* turns) {
  while (LOAD(w) != READY) ++*turns;
}

long remembers_in_caller(atomic_int* w) {
  int turns = 0;
  count_turns(w, &turns);
  return turns;
}

long remembers_through_escape(atomic_int* w) {
  long pair[2] = {0, 0};
  keep(pair);
  while (LOAD(w) != READY) pair[1] = 5;
  return kept_pointer()[1];
}

long remembers_by_index(atomic_int* w) {
  int seen[READY + 1] = {0}, value;
  while ((value = LOAD(w)) != READY) seen[value - 1]++;
  return seen[value - READY];
}

long remembers_through_either_pointer(atomic_int* w) {
  int first = 0, second = 0;
  int* chosen = getpid() > 0 ? &second : &first;
  while (LOAD(w) != READY) second = 3;
  return *chosen;
}

long remembers_in_high_byte(atomic_int* w) {
  union {
    int whole;
    char low;
  } word = {0};
  while (LOAD(w) != READY) word.whole += 256;
  word.low = 1;
  return word.whole;
}

long remembers_as_stack_argument(atomic_int* w) {
  long turns = 0;
  while (LOAD(w) != READY) turns++;
  return seventh(1, 2, 3, 4, 5, 6, turns);
}

struct totals {
  long turns, others[4];
};
CALLED long finish(atomic_int* w, struct totals totals) {
  while (LOAD(w) != READY) totals.turns++;
  return totals.turns + totals.others[3];
}

long remembers_in_struct_argument(atomic_int* w) { return finish(w, (struct totals){0, {1, 2, 3, 4}}); }

long remembers_in_one_case(atomic_int* w) {
  for (int turns = 0;; turns++) {
    switch (LOAD(w)) {
      case 0: return getpid();
      case 1: sched_yield(); break;
      case 2: usleep(1); break;
      case 3: return getppid();
      case READY: return turns;
      case 5: return getuid();
    }
  }
}

long remembers_in_varying_frame(atomic_int* w) {
  long turns[1 + (getpid() > 0)];
  turns[1] = 0;
  keep(turns);
  while (LOAD(w) != READY) turns[1]++;
  return kept_pointer()[1];
}

long remembers_across_longjmp(atomic_int* w) {
  jmp_buf start;
  volatile int failed = 0;
  if (setjmp(start)) return failed;
  while (LOAD(w) != READY) failed = 1;
  longjmp(start, 1);
}
