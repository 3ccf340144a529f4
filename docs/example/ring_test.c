/* Rank 0 sends some numbers, 3 unless the argument says otherwise; rank 1 must get them in order. */
#include <assert.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ring.h"

int main(int argc, char** argv) {
  const int count = argc > 1 ? atoi(argv[1]) : 3;
  const int file = shm_open("/ring-test", O_CREAT | O_RDWR, 0600);
  if (file < 0 || ftruncate(file, sizeof(struct ring)) != 0) return 1;
  struct ring* ring = mmap(NULL, sizeof *ring, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (ring == MAP_FAILED) return 1;

  if (atoi(getenv("PMI_RANK")) == 0) {
    for (int value = 1; value <= count; ++value) {
      while (!ring_push(ring, value)) continue;
    }
    return 0;
  }
  for (int expected = 1; expected <= count; ++expected) {
    int value = 0;
    while (!ring_pop(ring, &value)) continue;
    assert(value == expected);
  }
  return shm_unlink("/ring-test");
}
