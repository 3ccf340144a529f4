/* Pairs of MPI programs: each scenario is correct, and has one mistake if `wrong` is set. The lines that a
 * report of that mistake must cite end in a comment with an arrow. */
#include <assert.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
enum { CELLS = 8 };

extern int rank, wrong;
/* An allocated window of CELLS zeros in each rank, ready for any epoch. */
extern MPI_Win win;
extern int* cells;

void add_scenario(const char* name, void (*run)(void));

#define SCENARIO(name)                                                                       \
  static void name(void);                                                                    \
  __attribute__((constructor)) static void add_##name(void) { add_scenario(#name, (name)); } \
  static void name(void)

/* Macros, so that reports cite the scenario's own line. */
#define PUT(from, target, cell) MPI_Put(from, 1, MPI_INT, target, cell, 1, MPI_INT, win)
#define GET(into, target, cell) MPI_Get(into, 1, MPI_INT, target, cell, 1, MPI_INT, win)
#define SHARE(target) MPI_Win_lock(MPI_LOCK_SHARED, target, 0, win)
#define UNLOCK(target) MPI_Win_unlock(target, win)
#define SEND(to, tag) MPI_Send(NULL, 0, MPI_INT, to, tag, WORLD)
#define RECEIVE(from, tag) MPI_Recv(NULL, 0, MPI_INT, from, tag, WORLD, MPI_STATUS_IGNORE)
/* Puts a one into the first cell, and completes that. */
#define DELIVER(target) (SHARE(target), PUT(&one, target, 0), UNLOCK(target))

extern const int one;

MPI_Group group_of(int member);
