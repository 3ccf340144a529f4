/* A condition wait may return without a signal, and a weak compare-exchange may fail for no reason.
 * -DWAIT_ONCE and -DTRY_ONCE leave out the loop that each needs. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int ready;
static atomic_int owner;

static void* producer(void* unused) {
  pthread_mutex_lock(&mutex);
  ready = 1;
  pthread_cond_signal(&changed);
  pthread_mutex_unlock(&mutex);
  return unused;
}

int main(void) {
  int nobody = 0;
#ifdef TRY_ONCE
  atomic_compare_exchange_weak(&owner, &nobody, 1);
#else
  while (!atomic_compare_exchange_weak(&owner, &nobody, 1)) nobody = 0;
#endif
  assert(owner == 1);

  pthread_t thread;
  pthread_create(&thread, NULL, producer, NULL);
  pthread_mutex_lock(&mutex);
#ifdef WAIT_ONCE
  if (!ready) pthread_cond_wait(&changed, &mutex);
#else
  while (!ready) pthread_cond_wait(&changed, &mutex);
#endif
  assert(ready);
  pthread_mutex_unlock(&mutex);
  return pthread_join(thread, NULL);
}
