/* Stockfish PR 6979. A segment of size 0 is taken for the leftover of a creator that died, and is made
 * anew. But its creator may only be between shm_open and flock: then two segments have had one name.
 * With FIXED nobody is the creator: whoever holds the lock and finds size 0 sets the segment up. */
#include <assert.h>
#include <sys/file.h>

#include "../cases/job.h"

static int open_locked(const char* name) {
#ifdef FIXED
  int fd = shm_open(name, O_CREAT | O_RDWR, 0600);
  flock(fd, LOCK_EX);
  return fd;
#else
  for (;;) {
    int fd = shm_open(name, O_CREAT | O_EXCL | O_RDWR, 0600);
    int created = fd >= 0;
    if (!created && (fd = shm_open(name, O_RDWR, 0)) < 0) continue;
    flock(fd, LOCK_EX);
    struct stat file;
    fstat(fd, &file);
    if (created || file.st_size != 0) return fd;
    shm_unlink(name);
    close(fd);
  }
#endif
}

int main(void) {
  struct job job = job_start();
  int fd = open_locked(job.segment);
  struct stat file;
  fstat(fd, &file);
  if (file.st_size == 0 && ftruncate(fd, sizeof(int)) != 0) return 1;
  int* users = map_shared(fd, sizeof(int));
  ++*users;
  flock(fd, LOCK_UN);

  PMI_Barrier();
  assert(*users == job.size);
  if (job.rank == 0) shm_unlink(job.segment);
  PMI_Finalize();
  return 0;
}
