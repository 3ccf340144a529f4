/* Programs in which an order must not be weakened, or cannot be patched. The first argument picks one. */
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

static atomic_int left, right;
static int data, counter;

/* Under RC11 all four could be relaxed, but then ARM may let each load see the other thread's store. */
static void* load_buffering(void* is_child) {
  const int seen = atomic_load_explicit(is_child ? &left : &right, memory_order_acquire);
  atomic_store_explicit(is_child ? &right : &left, seen + 1, memory_order_relaxed);
  return NULL;
}

static void* full_barrier(void* unused) { return __sync_fetch_and_add(&counter, 1), unused; }

static void raise_flag(memory_order order) { atomic_store_explicit(&left, 1, order); }

static void* order_as_argument(void* is_child) {
  if (is_child) {
    data = 1;
    raise_flag(memory_order_relaxed);
  } else if (atomic_load_explicit(&left, memory_order_relaxed)) {
    ++data;
  }
  return NULL;
}

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  void* (*body)(void*) = strcmp(argv[1], "load-buffering") == 0 ? load_buffering
                         : strcmp(argv[1], "full-barrier") == 0 ? full_barrier
                                                                : order_as_argument;
  pthread_t child;
  pthread_create(&child, NULL, body, &child);
  body(NULL);
  return pthread_join(child, NULL);
}
