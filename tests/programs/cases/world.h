/* Start-up shared by the cases. A case defines `struct shared` and `rank_main`, then includes this
 * file. By default every rank is a process and the struct lives in a POSIX segment. With
 * -DTHREADS=N the ranks are N threads of one process, which thread-only checkers can read too. */
#ifdef THREADS
#include <pthread.h>

static struct shared world;

static void* thread_main(void* rank) {
  rank_main(&world, (int)(long)rank, THREADS);
  return NULL;
}

int main(void) {
  pthread_t threads[THREADS];
  for (long rank = 0; rank < THREADS; rank++) pthread_create(&threads[rank], NULL, thread_main, (void*)rank);
  for (int rank = 0; rank < THREADS; rank++) pthread_join(threads[rank], NULL);
  return 0;
}
#else
#include "job.h"

int main(void) {
  struct job job = job_start();
  struct shared* world = (struct shared*)job_attach(job, sizeof(struct shared));
  if (job.rank == 0) shm_unlink(job.segment);
  if (!world) return 1;

  rank_main(world, job.rank, job.size);
  PMI_Finalize();
  return 0;
}
#endif
