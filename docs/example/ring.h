/* A queue for one writer and one reader, to be placed in shared memory. All zeros is an empty one. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

enum { ring_slots = 2 };

struct ring {
  atomic_uint head, tail;
  int slots[ring_slots];
};

/* False if the ring is full. */
bool ring_push(struct ring* ring, int value);

/* False if the ring is empty. */
bool ring_pop(struct ring* ring, int* value);
