/* Producers and consumers poll under one mutex, and each uses the same loop for all its items. With -DSHORT,
 * a consumer wants one item more than there are. With an argument, the poll has a lock and an unlock of its
 * own. */
#include <pthread.h>
#include <stdint.h>

#ifndef SHORT
#define SHORT 0
#endif

enum { pairs = 2, items = 30 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int is_full;

static void* work(void* argument) {
  const intptr_t rank = (intptr_t)argument;
  const int produces = rank < pairs;
  for (int left = items + (rank == pairs ? SHORT : 0); left != 0;) {
    pthread_mutex_lock(&mutex);
    if (is_full != produces) {
      is_full = produces;
      --left;
    }
    pthread_mutex_unlock(&mutex);
  }
  return NULL;
}

static void* work_with_inner_loop(void* argument) {
  const intptr_t rank = (intptr_t)argument;
  const int produces = rank < pairs;
  for (int left = items + (rank == pairs ? SHORT : 0); left != 0; --left) {
    pthread_mutex_lock(&mutex);
    while (is_full == produces) {
      pthread_mutex_unlock(&mutex);
      pthread_mutex_lock(&mutex);
    }
    is_full = produces;
    pthread_mutex_unlock(&mutex);
  }
  return NULL;
}

int main(int argc, char** argv) {
  void* (*const routine)(void*) = argc > 1 && argv[1] != NULL ? work_with_inner_loop : work;
  pthread_t threads[2 * pairs];
  for (intptr_t rank = 0; rank < 2L * pairs; ++rank)
    pthread_create(&threads[rank], NULL, routine, (void*)rank);
  for (int rank = 0; rank < 2 * pairs; ++rank) pthread_join(threads[rank], NULL);
  return 0;
}
