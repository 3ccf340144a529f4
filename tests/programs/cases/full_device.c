/* ftruncate succeeds on a full /dev/shm and the first touch raises SIGBUS. Reserving tells at once. */
#include "job.h"

enum { BYTES = 3 * 4096 };

int main(void) {
  struct job job = job_start();
  int fd = shm_open(job.segment, O_CREAT | O_EXCL | O_RDWR, 0600);
  if (fd < 0) return 1;
#ifndef UNLINK_LAST
  shm_unlink(job.segment);
#endif
#ifdef NO_RESERVE
  if (ftruncate(fd, BYTES) != 0) return 1;
#else
  if (posix_fallocate(fd, 0, BYTES) != 0) return 1;
#endif
  char* bytes = map_shared(fd, BYTES);
  if (bytes == MAP_FAILED) return 1;
  bytes[BYTES - 1] = 1;
#ifdef UNLINK_LAST
  shm_unlink(job.segment);
#endif
  PMI_Finalize();
  return 0;
}
