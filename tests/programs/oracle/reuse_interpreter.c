/* Runs a program of tests/oracle/reuse_test.cpp: `reuse_interpreter CODE...`, one CODE a thread and one
 * letter an instruction. No pointer is followed. A mark for each thread tells how its comparisons came out.
 */
#include <pthread.h>
#include <shmcheck.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>

enum { MaxThreads = 3 };

static _Atomic(void*) slot;
static char** codes;

struct thread {
  const char* next;
  void *ready, *kept;
  int length;
  char mark[8];
};

static void release(struct thread* self, void* block) {
  if (self->kept == block) self->kept = NULL;
  free(block);
}

static void step(struct thread* self) {
  void* seen = self->kept;
  switch (*self->next == '\0' ? 0 : *self->next++) {
    case 'a': self->ready = malloc(8); break;
    case 'p':
      release(self, atomic_exchange(&slot, self->ready));
      self->ready = NULL;
      break;
    case 'k': self->kept = slot; break;
    case 'c': self->mark[self->length++] = slot == seen && seen != NULL ? 'y' : 'n'; break;
    case 't':
      self->mark[self->length++] =
          atomic_compare_exchange_strong(&slot, &seen, NULL) && seen != NULL ? 'y' : 'n';
      if (seen == self->kept) release(self, seen);
      break;
    case 'e': self->mark[self->length++] = slot == NULL ? 'y' : 'n'; break;
    default: break;
  }
}

static void* run(void* number) {
  struct thread self = {
      .next = codes[(intptr_t)number], .length = 1, .mark = {(char)('0' + (intptr_t)number)}};
  step(&self), step(&self), step(&self), step(&self), step(&self), step(&self);
  shmcheck_reached(self.mark);
  return NULL;
}

int main(int argc, char** argv) {
  if (argc < 2 || argc > 1 + MaxThreads) return 2;
  codes = argv + 1;
  slot = malloc(8);
  pthread_t handles[MaxThreads];
  for (intptr_t number = 0; number < argc - 1; ++number)
    pthread_create(&handles[number], NULL, run, (void*)number);
  for (int number = 0; number < argc - 1; ++number) pthread_join(handles[number], NULL);
  return 0;
}
