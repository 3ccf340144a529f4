/* A thread publishes a block that it has not touched. Without an argument, nothing orders malloc and its use.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

static _Atomic(int*) published;

static void* allocate(void* unused) {
  atomic_store(&published, malloc(sizeof(int)));
  return unused;
}

int main(int argc, char** argv) {
  (void)argv;
  pthread_t thread;
  pthread_create(&thread, NULL, allocate, NULL);
  int* block = atomic_load_explicit(&published, argc > 1 ? memory_order_acquire : memory_order_relaxed);
  if (block != NULL) *block = 1;
  pthread_join(thread, NULL);
  return 0;
}
