/* Each rank puts one value into its right neighbour's window, between two fences. */
#include <assert.h>
#include <mpi.h>

int main(int argc, char** argv) {
  int rank, size, ghost[2] = {-1, -1};
  MPI_Win window;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Win_create(ghost, sizeof ghost, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &window);

  int edge = rank, right = (rank + 1) % size, left = (rank + size - 1) % size, cell = 0;
#ifdef PAST_THE_END
  cell = 2;
#endif
#ifndef NO_EPOCH
  MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
#endif
  MPI_Put(&edge, 1, MPI_INT, right, cell, 1, MPI_INT, window);
#ifdef REUSE_BUFFER
  edge = -2;
#endif
#ifdef READ_EARLY
  assert(ghost[0] == -1 || ghost[0] == left);
#endif
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  assert(ghost[0] == left);

  MPI_Win_free(&window);
  MPI_Finalize();
  return 0;
}
