/* usage: scaling TURNS BYTES TOUCHED. Two ranks take TURNS turns in a segment of BYTES, and write the first
 * TOUCHED of them. */
#include <assert.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "../cases/job.h"

struct shared {
  atomic_long turn;
  long guarded;
  char rest[];
};

int main(int argc, char** argv) {
  assert(argc == 4);
  const long turns = strtol(argv[1], NULL, 10);
  const size_t bytes = sizeof(struct shared) + strtoul(argv[2], NULL, 10);
  const size_t half = strtoul(argv[3], NULL, 10) / 2;
  const struct job job = job_start();
  const int fd = shm_open(job.segment, O_CREAT | O_RDWR, 0600);
  if (job.rank == 0 && ftruncate(fd, (off_t)bytes) != 0) return 1;
  PMI_Barrier();
  if (job.rank == 0) shm_unlink(job.segment);
  struct shared* s = map_shared(fd, bytes);
  memset(s->rest + job.rank * half, 1, half);
  for (long turn = job.rank; turn < turns; turn += 2) {
    while (atomic_load_explicit(&s->turn, memory_order_acquire) != turn) continue;
    s->guarded++;
    atomic_store_explicit(&s->turn, turn + 1, memory_order_release);
  }
  return PMI_Finalize();
}
