/* Rank 0 asserts that its cell still holds its own 0, though rank 1 has sent a 7. The arguments pick the kind
 * of window and of epoch. */
#include <assert.h>
#include <mpi.h>
#include <string.h>

int main(int argc, char** argv) {
  static const int seven = 7;
  int rank, own;
  int* cell = &own;
  MPI_Win win;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (strcmp(argv[1], "allocate") == 0) {
    MPI_Win_allocate(sizeof *cell, sizeof *cell, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &win);
  } else {
    MPI_Win_create(cell, sizeof *cell, sizeof *cell, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
  }
  *cell = 0;
  if (strcmp(argv[2], "fence") == 0) {
    MPI_Win_fence(0, win);
    if (rank == 1) MPI_Put(&seven, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
    MPI_Win_fence(0, win);
  } else {
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
    if (rank == 1) MPI_Accumulate(&seven, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, win);
    MPI_Win_unlock(0, win);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  assert(*cell == 0);
  MPI_Win_free(&win);
  MPI_Finalize();
}
