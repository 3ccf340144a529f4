/* One thread gets a value from the other rank's window, and another uses it. With an argument, no barrier
 * comes between. */
#include <assert.h>
#include <mpi.h>
#include <omp.h>

int main(int argc, char** argv) {
  int provided = 0;
  int rank = 0;
  int* own = NULL;
  int got = 0;
  MPI_Win window;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Win_allocate(sizeof *own, sizeof *own, MPI_INFO_NULL, MPI_COMM_WORLD, &own, &window);
  *own = 7;
  MPI_Barrier(MPI_COMM_WORLD);
#pragma omp parallel num_threads(2) if (rank == 0)
  {
#pragma omp master
    {
      MPI_Win_lock(MPI_LOCK_SHARED, 1 - rank, 0, window);
      MPI_Get(&got, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, window);
      MPI_Win_unlock(1 - rank, window);
    }
    if (argc == 1) {
#pragma omp barrier
    }
    assert(got == 7 || argc != 1);
  }
  MPI_Win_free(&window);
  MPI_Finalize();
  return 0;
}
