/* Runs the scenario that argv[1] names; with a further argument, its wrong form. */
#include "scenarios.h"

int rank, wrong;
MPI_Win win;
int* cells;
const int one = 1;

static struct scenario {
  const char* name;
  void (*run)(void);
} scenarios[64];
static int count;

void add_scenario(const char* name, void (*run)(void)) { scenarios[count++] = (struct scenario){name, run}; }

MPI_Group group_of(int member) {
  MPI_Group world, group;
  MPI_Comm_group(WORLD, &world);
  MPI_Group_incl(world, 1, &member, &group);
  return group;
}

int main(int argc, char** argv) {
  int chosen = 0, provided;
  while (strcmp(scenarios[chosen].name, argv[1]) != 0) chosen++;
  wrong = argc > 2;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Win_allocate(CELLS * sizeof *cells, sizeof *cells, MPI_INFO_NULL, WORLD, &cells, &win);
  memset(cells, 0, CELLS * sizeof *cells);
  MPI_Barrier(WORLD);
  scenarios[chosen].run();
  if (win != MPI_WIN_NULL) MPI_Win_free(&win);
  return MPI_Finalize();
}
