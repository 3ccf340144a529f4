/* Runs a program of tests/oracle/word_reference.hpp: `word_interpreter threads CODE...`, one CODE a thread.
 *
 * A write puts its operand in each of its bytes. Marks, which add no events, tell what each thread has read
 * and what memory holds at the end: a digit for each piece. */
#include <pthread.h>
#include <shmcheck.h>
#include <stdint.h>
#include <stdlib.h>

enum { MaxThreads = 4, Plain = 6 };

struct instruction {
  char operation, place, order, failure_order, operand, expected;
};

static union {
  uint8_t bytes[4];
  uint16_t halves[2];
  uint32_t whole;
} word;
static uint8_t other_word, data;

struct thread {
  const struct instruction* next;
  uint32_t last;
  int skips, length;
  char mark[32];
};

static void note(struct thread* self, uint32_t value, size_t size, int pieces) {
  self->last = value;
  for (int piece = 0; piece < pieces; ++piece)
    self->mark[self->length++] = (char)('0' + (value >> 8 * piece & 0xff));
  /* The high half is never split. */
  if (size == 4 && (value >> 16 & 0xff) != value >> 24) abort();
}

#define ACCESS(TYPE)                                                                                        \
  static void access_##TYPE(struct thread* self, struct instruction now, TYPE* place, int pieces) {         \
    const int order = now.order - '0';                                                                      \
    const TYPE operand = (TYPE)(0x01010101U * (now.operand - '0'));                                         \
    TYPE value = 0;                                                                                         \
    switch (now.operation) {                                                                                \
      case 'w': return order == Plain ? (void)(*place = operand) : __atomic_store_n(place, operand, order); \
      case 'x': value = __atomic_exchange_n(place, operand, order); break;                                  \
      case 'c': __atomic_compare_exchange_n(place, &value, operand, 0, order, now.failure_order - '0');     \
          break;                                                                                            \
      default:                                                                                              \
        do value = order == Plain ? *place : __atomic_load_n(place, order);                                 \
        while (now.operation == 'N' && value == 0);                                                         \
    }                                                                                                       \
    note(self, value, sizeof value, pieces);                                                                \
  }
/* NOLINTBEGIN(bugprone-macro-parentheses,readability-non-const-parameter) */
ACCESS(uint8_t)
ACCESS(uint16_t)
ACCESS(uint32_t)
/* NOLINTEND(bugprone-macro-parentheses,readability-non-const-parameter) */

static void step(struct thread* self) {
  if (self->next->operation == '\0') return;
  const struct instruction now = *self->next++;
  if (self->skips > 0) {
    --self->skips;
    return;
  }
  switch (now.operation) {
    case 'f': return __atomic_thread_fence(now.order - '0');
    case 'i': self->skips = (self->last == 0) == (now.expected == '0') ? 0 : now.operand - '0'; return;
    case 'p': return note(self, data, 1, 1);
    case 'q': data = (uint8_t)(now.operand - '0'); return;
    default: break;
  }
  switch (now.place) {
    case '0': return access_uint8_t(self, now, &word.bytes[0], 1);
    case '1': return access_uint8_t(self, now, &word.bytes[1], 1);
    case '2': return access_uint16_t(self, now, &word.halves[0], 2);
    case '3': return access_uint16_t(self, now, &word.halves[1], 1);
    case '4': return access_uint32_t(self, now, &word.whole, 3);
    default: return access_uint8_t(self, now, &other_word, 1);
  }
}

static char** codes;

static void* run(void* number) {
  struct thread self = {.next = (const struct instruction*)codes[(intptr_t)number], .length = 1};
  self.mark[0] = (char)('0' + (intptr_t)number);
  /* Not a loop: as in compiled code, each instruction has a site of its own. */
  step(&self), step(&self), step(&self), step(&self), step(&self), step(&self);
  if (self.next->operation != '\0') abort();
  shmcheck_reached(self.mark);
  return NULL;
}

int main(int argc, char** argv) {
  if (argc < 3 || argc > 2 + MaxThreads) return 2;
  codes = argv + 2;
  pthread_t handles[MaxThreads];
  for (intptr_t number = 0; number < argc - 2; ++number)
    pthread_create(&handles[number], NULL, run, (void*)number);
  for (int number = 0; number < argc - 2; ++number) pthread_join(handles[number], NULL);
  struct thread self = {.length = 1, .mark = "m"};
  note(&self, word.whole, sizeof word, 3);
  note(&self, other_word, 1, 1);
  shmcheck_reached(self.mark);
  return 0;
}
