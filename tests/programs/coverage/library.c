#include "library.h"

void box_put(struct box* box, int value) {
  pthread_mutex_lock(&box->mutex);                                 /* met */
  atomic_store_explicit(&box->value, value, memory_order_relaxed); /* met */
  pthread_mutex_unlock(&box->mutex);                               /* met */
  atomic_store_explicit(&box->ready, 1, memory_order_release);     /* met */
}

int box_swap(struct box* box, int value) {
  atomic_thread_fence(memory_order_seq_cst);  /* missed */
  return atomic_exchange(&box->value, value); /* missed */
}
