/* A buffer that is a local or a static variable. An argument names a mistake in describing it. */
#include <mpi.h>
#include <string.h>

int main(int argc, char** argv) {
  static float totals[2];
  float parts[2] = {0};
  const char* mistake = argc > 1 ? argv[1] : "";
  MPI_Init(&argc, &argv);
  MPI_Bcast(parts, strcmp(mistake, "size") == 0 ? 3 : 2, MPI_FLOAT, 0, MPI_COMM_WORLD);
  MPI_Bcast(parts, 2, strcmp(mistake, "local") == 0 ? MPI_INT : MPI_FLOAT, 0, MPI_COMM_WORLD);
  MPI_Bcast(totals, 2, strcmp(mistake, "static") == 0 ? MPI_INT : MPI_FLOAT, 0, MPI_COMM_WORLD);
  return MPI_Finalize();
}
