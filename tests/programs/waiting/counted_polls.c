/* Polling under a mutex, with a statistics counter that no decision depends on. The search must end.
 * -DNEVER_SET is a real hang, which must be located. */
#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int ready;
long polls;

static void* poller(void* unused) {
  for (int seen = 0; !seen;) {
    pthread_mutex_lock(&mutex);
    polls++;
    seen = ready;
    pthread_mutex_unlock(&mutex);
  }
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, poller, NULL);
  pthread_mutex_lock(&mutex);
#ifndef NEVER_SET
  ready = 1;
#endif
  pthread_mutex_unlock(&mutex);
  return pthread_join(thread, NULL);
}
