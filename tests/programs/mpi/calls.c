/* Uses the calls of mpi.h and asserts what the standard says of them. It passes on MPICH too, less the part
 * `errors`. Each argument names a part. It needs at least two ranks. */
#include <assert.h>
#include <complex.h>
#include <limits.h>
#include <mpi.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define COUNT_OF(array) (int)(sizeof(array) / sizeof *(array))

static int rank, size, left, right;

#include "calls_around.h"
#include "calls_collectives.h"
#include "calls_communicators.h"
#include "calls_messages.h"
#ifndef MPICH
#include "calls_errors.h"
#endif
#include "calls_windows.h"

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*run)(void);
  } parts[] = {
      {"info", info},
      {"groups", groups},
      {"types", types},
      {"messages", messages},
      {"collectives", collectives},
      {"attributes", attributes},
      {"shared", shared},
      {"elements", elements},
      {"dynamic", dynamic},
      {"large", large},
      {"modes", modes},
      {"persistent", persistent},
      {"matched_probes", matched_probes},
      {"packing", packing},
      {"exchanges", exchanges},
      {"large_exchanges", large_exchanges},
      {"subsets", subsets},
      {"intercommunicators", intercommunicators},
      {"grids", grids},
#ifndef MPICH
      {"errors", errors},
#endif
  };
  int flag, provided;
  MPI_Initialized(&flag);
  assert(!flag);
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Query_thread(&flag);
  assert(provided >= MPI_THREAD_FUNNELED && flag == provided);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  left = (rank + size - 1) % size;
  right = (rank + 1) % size;
  const double start = MPI_Wtime();
  for (int argument = 1; argument < argc; ++argument) {
    int part = 0;
    while (part < COUNT_OF(parts) && strcmp(parts[part].name, argv[argument]) != 0) ++part;
    assert(part < COUNT_OF(parts));
    parts[part].run();
  }
  assert(MPI_Wtime() >= start && MPI_Wtick() > 0);
  MPI_Finalize();
  MPI_Finalized(&flag);
  assert(flag);
  return 0;
}
