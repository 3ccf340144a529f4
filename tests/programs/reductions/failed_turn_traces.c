/* A failed turn leaves a trace that is easy to miss: in `errno`, or in a note that the next turn reads
 * through another mapping. The first argument says which. With a second, a child looks. */
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct shared {
  sem_t ready;
  atomic_int top;
};

static void* map(int file) {
  return mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | (file < 0 ? MAP_ANONYMOUS : 0), file, 0);
}

static void count_turns(atomic_int* top, const int* from, int* to) {
  int seen = 0;
  do {
    seen = *top;
    *to = *from + 1;
  } while (!atomic_compare_exchange_strong(top, &seen, seen + 1));
}

static void complain_of_failures(atomic_int* top) {
  for (;;) {
    int seen = *top;
    if (atomic_compare_exchange_strong(top, &seen, seen + 1)) return;
    errno = EBUSY;
  }
}

int main(int argc, char** argv) {
  struct shared* const shared = map(-1);
  const int file = memfd_create("note", 0);
  if (argc < 2 || ftruncate(file, 4096) != 0) return 2;
  int *const from = map(file), *const to = map(file);
  sem_init(&shared->ready, 1, 0);
  if (fork() == 0) {
    ++shared->top;
    _exit(sem_post(&shared->ready));
  }
  errno = 0;
  if (strcmp(argv[1], "mapping") == 0) count_turns(&shared->top, from, to);
  if (strcmp(argv[1], "store") == 0) complain_of_failures(&shared->top);
  while (strcmp(argv[1], "call") == 0 && sem_trywait(&shared->ready) != 0) {
  }
  if (argc > 2 && fork() != 0) {
    while (wait(NULL) > 0) continue;
    return 0;
  }
  assert(errno == 0 && *to <= 1);
  wait(NULL);
  return 0;
}
