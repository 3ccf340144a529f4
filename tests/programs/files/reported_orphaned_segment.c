/* vLLM PR 51317. Only the process that created the segment removes it. Once that one is killed, its
 * successor finds the segment there, does not count as creator, and leaves it behind for good.
 * With FIXED the last user removes it: the one who can turn its shared lock into an exclusive one. */
#include <sys/file.h>

#include "../cases/job.h"

int main(void) {
  int fd = shm_open("/cache", O_CREAT | O_EXCL | O_RDWR, 0600);
  int created = fd >= 0;
  if (!created) fd = shm_open("/cache", O_CREAT | O_RDWR, 0600);
  flock(fd, LOCK_SH);
  if (ftruncate(fd, sizeof(int)) != 0) return 1;
  int* cache = map_shared(fd, sizeof(int));
  __atomic_store_n(cache, 1, __ATOMIC_RELAXED);
#ifdef FIXED
  if (flock(fd, LOCK_EX | LOCK_NB) == 0) shm_unlink("/cache");
#else
  if (created) shm_unlink("/cache");
#endif
  return 0;
}
