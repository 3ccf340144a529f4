/* A waiter spins for a long while, then sleeps. The waker looks for sleepers before it sets the flag,
 * so a waiter that gives up spinning in between sleeps for ever. -DRIGHT sets the flag first. */
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#ifndef SPINS
#define SPINS 4000
#endif

static atomic_int ready, asleep;
static sem_t bell;

static void* waiter(void* unused) {
  for (int spin = 0; spin < SPINS; spin++)
    if (atomic_load(&ready)) return unused;
  atomic_store(&asleep, 1);
  if (!atomic_load(&ready)) sem_wait(&bell);
  return unused;
}

int main(void) {
  pthread_t thread;
  sem_init(&bell, 0, 0);
  pthread_create(&thread, NULL, waiter, NULL);
#ifdef RIGHT
  atomic_store(&ready, 1);
  int must_ring = atomic_load(&asleep);
#else
  int must_ring = atomic_load(&asleep);
  atomic_store(&ready, 1);
#endif
  if (must_ring) sem_post(&bell);
  return pthread_join(thread, NULL);
}
