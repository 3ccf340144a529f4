/* Each case lets a thread use a local of a function that has returned, or may have. With a second argument
 * the function waits for the thread. */
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

static bool waits;
static pthread_t thread;
static int* volatile lent;
int seen;
static atomic_int steps;

static void* read_it(void* unused) {
  seen = *lent;
  return unused;
}
static void* write_it(void* unused) {
  *lent = 1;
  return unused;
}

static void run(void* (*routine)(void*)) {
  pthread_create(&thread, NULL, routine, NULL);
  pthread_join(thread, NULL);
}

static void lend(void* (*routine)(void*)) {
  int value = 42;
  lent = &value;
  if (waits) run(routine);
}

/* Its frame takes the place of that of `lend`. */
__attribute__((noinline)) static void run_deeper(void* (*routine)(void*), int depth) {
  depth == 0 ? run(routine) : run_deeper(routine, depth - 1);
  atomic_load(&steps);
}

/* In the first order that the search tries, the thread is in time. */
static void* read_argument(void* value) {
  seen = *(int*)value;
  return NULL;
}
static void* step(void* unused) {
  atomic_store(&steps, 1);
  return unused;
}
static void start(void) {
  int value = 42;
  pthread_t other;
  pthread_create(&thread, NULL, read_argument, &value);
  pthread_create(&other, NULL, step, NULL);
  pthread_join(other, NULL);
  if (waits) pthread_join(thread, NULL);
}

static void* post(void* done) {
  sem_post(done);
  if (!waits) sem_post(done);
  return NULL;
}
static void await(void) {
  sem_t done;
  sem_init(&done, 0, 0);
  pthread_create(&thread, NULL, post, &done);
  sem_wait(&done);
}

/* The thread lends a thread-local, and ends once it is told to. */
static _Atomic(int*) offered;
static void* offer(void* unused) {
  static _Thread_local int value;
  atomic_store(&offered, &value);
  while (atomic_load(&steps) == 0) {
  }
  return unused;
}
static void borrow(void) {
  pthread_create(&thread, NULL, offer, NULL);
  while (atomic_load(&offered) == NULL) {
  }
  int* value = atomic_load(&offered);
  if (!waits) atomic_store(&steps, 1);
  seen = *value;
  if (waits) atomic_store(&steps, 1);
  pthread_join(thread, NULL);
}

int main(int argc, char** argv) {
  waits = argc > 2;
  if (strcmp(argv[1], "unordered") == 0) {
    start();
    if (!waits) pthread_join(thread, NULL);
  } else if (strcmp(argv[1], "semaphore") == 0) {
    await();
    pthread_join(thread, NULL);
  } else if (strcmp(argv[1], "thread_local") == 0) {
    borrow();
  } else {
    void* (*routine)(void*) = strcmp(argv[1], "write") == 0 ? write_it : read_it;
    lend(routine);
    if (waits) return 0;
    if (strcmp(argv[1], "overlaid") == 0) return run_deeper(routine, 4), 0;
    pthread_create(&thread, NULL, routine, NULL);
    pthread_join(thread, NULL);
  }
  return 0;
}
