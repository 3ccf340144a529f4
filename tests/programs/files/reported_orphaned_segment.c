/* vLLM PR 51317. Only the worker that created the segment removes it. Once that one is killed, its
 * successor finds the segment there, does not count as creator, and leaves it behind for good.
 * With FIXED the last user removes it: the one who can turn its shared lock into an exclusive one. */
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t start_worker(void) {
  pid_t worker = fork();
  if (worker != 0) return worker;

  int fd = shm_open("/cache", O_CREAT | O_EXCL | O_RDWR, 0600);
  int created = fd >= 0;
  if (!created) fd = shm_open("/cache", O_CREAT | O_RDWR, 0600);
  flock(fd, LOCK_SH);
  if (ftruncate(fd, sizeof(int)) != 0) _exit(1);
  int* cache = mmap(NULL, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  ++*cache;
#ifdef FIXED
  if (flock(fd, LOCK_EX | LOCK_NB) == 0) shm_unlink("/cache");
#else
  if (created) shm_unlink("/cache");
#endif
  _exit(0);
}

/* A supervisor kills its worker at any moment, and starts another. */
int main(void) {
  kill(start_worker(), SIGKILL);
  wait(NULL);
  start_worker();
  wait(NULL);
  return 0;
}
