/* Whoever comes first creates the segment. A peer can map it while its size is still zero. */
#include <sched.h>
#include <stdatomic.h>

#include "job.h"

int main(void) {
  struct job job = job_start();
  int fd = shm_open(job.segment, O_CREAT | O_EXCL | O_RDWR, 0600);
  if (fd >= 0) {
    if (ftruncate(fd, sizeof(atomic_int)) != 0) return 1;
  } else {
    fd = shm_open(job.segment, O_RDWR, 0);
#if defined SLEEP_INSTEAD
    usleep(1000);
#elif !defined SKIP_SIZE_WAIT
    for (struct stat file; fstat(fd, &file) == 0 && file.st_size == 0;) sched_yield();
#endif
  }
  atomic_int* attached = map_shared(fd, sizeof(atomic_int));
  int last = atomic_fetch_add(attached, 1) == job.size - 1;
#ifndef FORGET_UNLINK
  if (last) shm_unlink(job.segment);
#endif
  (void)last;
  PMI_Finalize();
  return 0;
}
