/* A ticket lock whose every operation is seq_cst. The test never calls `is_locked`, and calls `tickets`
 * alone. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

static atomic_int next, serving;
static int guarded;

static void lock(void) {
  const int ticket = atomic_fetch_add(&next, 1);
  while (atomic_load(&serving) != ticket) continue;
}

static void unlock(void) {
  const int ticket = atomic_load(&serving);
  atomic_store(&serving, ticket + 1);
}

int is_locked(void) { return atomic_load(&next) != atomic_load(&serving); }
static int tickets(void) { return atomic_load(&next); }

static void* work(void* unused) {
  lock();
  ++guarded;
  unlock();
  return unused;
}

int main(void) {
  pthread_t threads[3];
  for (int index = 0; index < 3; ++index) pthread_create(&threads[index], NULL, work, NULL);
  for (int index = 0; index < 3; ++index) pthread_join(threads[index], NULL);
  assert(guarded == tickets());
}
