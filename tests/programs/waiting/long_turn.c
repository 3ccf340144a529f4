/* A correct wait whose every turn looks at the flag, and then N times at a word that never changes, as a wait
 * for N requests to one peer does. It must not hang. With -DNEVER_SET it does. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#ifndef N
#define N 30
#endif
static atomic_int flag, gone;
static int peers[N];

static void* setter(void* unused) {
#ifndef NEVER_SET
  atomic_store(&flag, 1);
#endif
  return unused;
}

static int one_is_gone(void) {
  for (int i = 0; i < N; i++)
    if (atomic_load(&gone + peers[i])) return 1;
  return 0;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, 0, setter, 0);
  while (!atomic_load(&flag) && !one_is_gone()) sched_yield();
  return pthread_join(thread, 0);
}
