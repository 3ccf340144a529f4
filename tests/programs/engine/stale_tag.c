/* A lock-free list of free indices, whose head has a tag against ABA. A retry should count on from the tag
 * that it has just seen. With STALE it counts on from the one before, so that a tag can come back, and two
 * threads get one index. That takes several switches at the right moments, which priorities for threads
 * seldom give. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

#ifndef ROUNDS
#define ROUNDS 4
#endif

enum { thread_count = 3, slot_count = 4, no_slot = slot_count };

static _Atomic uint64_t head;
static atomic_uint next[slot_count], owners[slot_count];

static uint64_t tagged(uint32_t index, uint32_t tag) { return (uint64_t)tag << 32 | index; }

static uint32_t next_tag(uint64_t seen, uint32_t earlier) {
#ifdef STALE
  (void)seen;
  return earlier + 1;
#else
  (void)earlier;
  return (uint32_t)(seen >> 32) + 1;
#endif
}

static uint32_t pop(void) {
  uint64_t seen = head;
  uint32_t tag = seen >> 32;
  do {
    assert((uint32_t)seen != no_slot);
    tag = next_tag(seen, tag);
  } while (!atomic_compare_exchange_strong(&head, &seen, tagged(next[(uint32_t)seen], tag)));
  return (uint32_t)seen;
}

static void push(uint32_t index) {
  uint64_t seen = head;
  uint32_t tag = seen >> 32;
  do {
    next[index] = (uint32_t)seen;
    tag = next_tag(seen, tag);
  } while (!atomic_compare_exchange_strong(&head, &seen, tagged(index, tag)));
}

static void* borrow(void* unused) {
  for (int round = 0; round < ROUNDS; round++) {
    const uint32_t index = pop();
    assert(atomic_exchange(&owners[index], 1) == 0);
    owners[index] = 0;
    push(index);
  }
  return unused;
}

int main(void) {
  for (uint32_t index = 0; index < slot_count; index++) next[index] = index + 1;
  pthread_t threads[thread_count];
  for (int index = 0; index < thread_count; index++) pthread_create(&threads[index], NULL, borrow, NULL);
  for (int index = 0; index < thread_count; index++) pthread_join(threads[index], NULL);
  return 0;
}
