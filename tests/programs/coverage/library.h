/* A library of which a test calls only a part. Lines that coverage counts end in what it must say of them. */
#include <pthread.h>
#include <stdatomic.h>

struct box {
  atomic_int value, ready, visits;
  pthread_mutex_t mutex;
};

void box_put(struct box* box, int value);
int box_swap(struct box* box, int value);

static inline void box_init(struct box* box) {
  atomic_store_explicit(&box->ready, 0, memory_order_relaxed); /* reached */
}

static inline int box_is_ready(struct box* box) {
  return atomic_load_explicit(&box->ready, memory_order_acquire); /* met */
}

/* The compiler makes no code for this, nor for atomic_load(&box->ready) in a comment. */
static inline void box_clear(struct box* box) {
  atomic_store_explicit(&box->ready, 0, memory_order_release); /* missed */
#ifdef NEVER_DEFINED
  atomic_fetch_add(&box->visits, 1);
#endif
}
