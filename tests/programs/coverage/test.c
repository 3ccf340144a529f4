#include <stddef.h>

#include "library.h"

static struct box box = {.mutex = PTHREAD_MUTEX_INITIALIZER};
static atomic_int own[2];

static void* put(void* value) {
  atomic_fetch_add(&own[value != NULL], 1); /* reached */
  if (box_is_ready(&box)) {
    atomic_fetch_add(&box.visits, 1); /* reached */
  }
  box_put(&box, value != NULL);
  return NULL;
}

int main(void) {
  pthread_t threads[2];
  box_init(&box);
  pthread_create(&threads[0], NULL, put, NULL);
  pthread_create(&threads[1], NULL, put, &box);
  for (int index = 0; index < 2; ++index) pthread_join(threads[index], NULL);
  return atomic_load(&box.value) > 1; /* reached */
}
