/* A queue in which each push and pop takes a slot by fetch-add, and then waits for that slot. With -DLAPPED a
 * slot is only empty or full, so a thread that is a lap ahead can take it first. Without, it says whose turn
 * it is.
 *
 * Each argument is the plan of one thread that pushes, such as "push:1,push:2". The main thread pops them
 * all. */
#include <pthread.h>
#include <shmcheck.h>
#include <stdatomic.h>

enum { SLOTS = 2, MOST_THREADS = 4 };

static atomic_long head, tail, values[SLOTS];

#ifdef LAPPED
static void push(long value) {
  atomic_long* slot = &values[atomic_fetch_add(&tail, 1) % SLOTS];
  for (long empty = 0; !atomic_compare_exchange_strong(slot, &empty, value);) empty = 0;
}

static long pop(void) {
  atomic_long* slot = &values[atomic_fetch_add(&head, 1) % SLOTS];
  while (atomic_load(slot) == 0) continue;
  return atomic_exchange(slot, 0);
}
#else
static atomic_long turns[SLOTS];

static void push(long value) {
  const long ticket = atomic_fetch_add(&tail, 1);
  while (atomic_load(&turns[ticket % SLOTS]) != ticket / SLOTS * 2) continue;
  atomic_store(&values[ticket % SLOTS], value);
  atomic_fetch_add(&turns[ticket % SLOTS], 1);
}

static long pop(void) {
  const long ticket = atomic_fetch_add(&head, 1);
  while (atomic_load(&turns[ticket % SLOTS]) != ticket / SLOTS * 2 + 1) continue;
  const long value = atomic_load(&values[ticket % SLOTS]);
  atomic_fetch_add(&turns[ticket % SLOTS], 1);
  return value;
}
#endif

static void* push_all(void* words) {
  struct shmcheck_operation operation;
  for (const char* plan = words; shmcheck_next_operation(&plan, &operation);) {
    shmcheck_call("jobs", "push", operation.first);
    push(operation.first);
    shmcheck_return(1);
  }
  return NULL;
}

int main(int argc, char** argv) {
  pthread_t threads[MOST_THREADS];
  struct shmcheck_operation operation;
  if (argc > MOST_THREADS) return 2;
  shmcheck_specify("jobs", "queue", 0);
  for (int index = 1; index < argc; ++index) pthread_create(&threads[index], NULL, push_all, argv[index]);
  for (int index = 1; index < argc; ++index) {
    for (const char* plan = argv[index]; shmcheck_next_operation(&plan, &operation);) {
      shmcheck_call("jobs", "pop", 0);
      shmcheck_return(pop());
    }
  }
  for (int index = 1; index < argc; ++index) pthread_join(threads[index], NULL);
}
