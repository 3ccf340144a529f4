/* Every rank adds one to a counter on rank 0 under a passive-target lock. */
#include <assert.h>
#include <mpi.h>

#ifndef LOCK
#define LOCK MPI_LOCK_EXCLUSIVE
#endif

int main(int argc, char** argv) {
  int rank, size, *counter, value;
  MPI_Win window;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &counter, &window);
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, window);
  *counter = 0;
  MPI_Win_unlock(rank, window);
  MPI_Barrier(MPI_COMM_WORLD);

  MPI_Win_lock(LOCK, 0, 0, window);
#ifdef FETCH_AND_OP
  const int one = 1;
  MPI_Fetch_and_op(&one, &value, MPI_INT, 0, 0, MPI_SUM, window);
#else
  MPI_Get(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
#ifndef NO_FLUSH
  MPI_Win_flush(0, window);
#endif
  value++;
  MPI_Put(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
#endif
#ifndef NO_UNLOCK
  MPI_Win_unlock(0, window);
  MPI_Barrier(MPI_COMM_WORLD);

  MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, window);
  assert(rank != 0 || *counter == size);
  MPI_Win_unlock(rank, window);
#endif
  MPI_Win_free(&window);
  MPI_Finalize();
  return 0;
}
