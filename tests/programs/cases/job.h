/* Who am I, and what is this job's segment called? Plain PMI-1 and POSIX. */
#include <errno.h>
#include <fcntl.h>
#include <pmi.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct job {
  int rank, size;
  char segment[300];
};

static inline struct job job_start(void) {
  struct job job;
  char name[256];
  int spawned;
  PMI_Init(&spawned);
  PMI_Get_rank(&job.rank);
  PMI_Get_size(&job.size);
  PMI_KVS_Get_my_name(name, sizeof name);
  snprintf(job.segment, sizeof job.segment, "/case-%s", name);
  return job;
}

static inline void* map_shared(int fd, size_t bytes) {
  return mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
}

/* Rank 0 creates the segment, and all map it. Null if that fails. Removing its name is up to the caller. */
static inline void* job_attach(struct job job, size_t bytes) {
  int fd = -1;
  if (job.rank == 0) {
    fd = shm_open(job.segment, O_CREAT | O_EXCL | O_RDWR, 0600);
    if (fd < 0 || ftruncate(fd, bytes) != 0) return NULL;
  }
  if (PMI_Barrier() != PMI_SUCCESS) return NULL;
  if (job.rank != 0) fd = shm_open(job.segment, O_RDWR, 0);
  void* world = map_shared(fd, bytes);
  close(fd);
  return world != MAP_FAILED && PMI_Barrier() == PMI_SUCCESS ? world : NULL;
}
