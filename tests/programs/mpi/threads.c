/* Two threads of each of two ranks call MPI at once. The first argument names what they do, and a second
 * leaves a mistake in. */
#include <assert.h>
#include <mpi.h>
#include <pthread.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD

static int rank, wrong, *cells;
static const char* work;
static MPI_Comm copies[2];
static MPI_Win win;

/* Each thread waits for a message that only the other can cause. */
static void relay(int thread) {
  int value = 0;
  if (rank == 1 && thread == 1) return;
  if (rank == 1 || thread == 0) MPI_Recv(&value, 1, MPI_INT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
  if ((rank == 1 || thread == 1) && !wrong) MPI_Ssend(&value, 1, MPI_INT, 1 - rank, 0, WORLD);
}

/* After a plain probe, the other thread may take the message. */
static void probe(int thread) {
  int values[2] = {0}, count;
  MPI_Message message;
  MPI_Status status;
  for (count = 1; rank == 0 && thread == 0 && count <= 2; count++)
    MPI_Send(values, count, MPI_INT, 1, 0, WORLD);
  if (rank == 0) return;
  wrong ? MPI_Probe(0, 0, WORLD, &status) : MPI_Mprobe(0, 0, WORLD, &message, &status);
  MPI_Get_count(&status, MPI_INT, &count);
  wrong ? MPI_Recv(values, count, MPI_INT, 0, 0, WORLD, &status)
        : MPI_Mrecv(values, count, MPI_INT, &message, &status);
}

static void collective(int thread) {
  int sum;
  MPI_Allreduce(&thread, &sum, 1, MPI_INT, MPI_SUM, copies[wrong ? 0 : thread]);
  assert(wrong || sum == 2 * thread);
}

/* The library's lock does not order the threads' operations. */
static void put(int thread) {
  if (rank == 0) MPI_Put(&thread, 1, MPI_INT, 1, wrong ? 0 : thread, 1, MPI_INT, win), MPI_Win_flush(1, win);
}

static void* run(void* argument) {
  const int thread = argument != NULL;
  if (strcmp(work, "relay") == 0) relay(thread);
  if (strcmp(work, "probe") == 0) probe(thread);
  if (strcmp(work, "collective") == 0) collective(thread);
  if (strcmp(work, "put") == 0) put(thread);
  return NULL;
}

int main(int argc, char** argv) {
  int provided;
  pthread_t second;
  work = argv[1];
  wrong = argc > 2;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  assert(provided == MPI_THREAD_MULTIPLE);
  MPI_Comm_rank(WORLD, &rank);
  for (int thread = 0; thread < 2; thread++) MPI_Comm_dup(WORLD, &copies[thread]);
  MPI_Win_allocate(2 * sizeof *cells, sizeof *cells, MPI_INFO_NULL, WORLD, &cells, &win);
  MPI_Win_lock_all(0, win);
  pthread_create(&second, NULL, run, &second);
  run(NULL);
  pthread_join(second, NULL);
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
  return MPI_Finalize();
}
