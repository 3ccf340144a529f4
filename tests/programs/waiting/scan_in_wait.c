/* Each turn of a wait reads two flags, and then one word several times in a loop that counts. The turns of
 * that loop that are skipped must not hide the first flag from the waiter. */
#include <pthread.h>
#include <stdatomic.h>

static atomic_int arrived, asked, trouble;

static void* arrive(void* unused) {
  atomic_store_explicit(&arrived, 1, memory_order_release);
  return unused;
}

static int has_trouble(void) {
  for (int look = 0; look < 8; look++) {
    if (atomic_load_explicit(&trouble, memory_order_acquire)) return 1;
  }
  return 0;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, arrive, NULL);
  while (!atomic_load_explicit(&arrived, memory_order_acquire) &&
         !atomic_load_explicit(&asked, memory_order_acquire)) {
    if (has_trouble()) return 1;
  }
  return pthread_join(thread, NULL);
}
