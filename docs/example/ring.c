/* This has a bug, which no run on x86 will show. */
#include "ring.h"

bool ring_push(struct ring* ring, int value) {
  const unsigned head = atomic_load_explicit(&ring->head, memory_order_relaxed);
  if (head - atomic_load_explicit(&ring->tail, memory_order_acquire) == ring_slots) return false;
  ring->slots[head % ring_slots] = value;
  atomic_store_explicit(&ring->head, head + 1, memory_order_relaxed);
  return true;
}

bool ring_pop(struct ring* ring, int* value) {
  const unsigned tail = atomic_load_explicit(&ring->tail, memory_order_relaxed);
  if (atomic_load_explicit(&ring->head, memory_order_acquire) == tail) return false;
  *value = ring->slots[tail % ring_slots];
  atomic_store_explicit(&ring->tail, tail + 1, memory_order_release);
  return true;
}
