/* Runs the scenarios that its further arguments name, in the form that the first says: correct or wrong. */
#include "scenarios.h"

int rank, wrong;
MPI_Win win;
int* cells;
const int one = 1;

static struct scenario {
  const char* name;
  void (*run)(void);
} scenarios[128];
static int count;

void add_scenario(const char* name, void (*run)(void)) { scenarios[count++] = (struct scenario){name, run}; }

MPI_Group group_of(int member) {
  MPI_Group world, group;
  MPI_Comm_group(WORLD, &world);
  MPI_Group_incl(world, 1, &member, &group);
  return group;
}

static void run(const char* name) {
  const struct scenario* chosen = scenarios;
  while (strcmp(chosen->name, name) != 0) chosen++;
  MPI_Win_allocate(CELLS * sizeof *cells, sizeof *cells, MPI_INFO_NULL, WORLD, &cells, &win);
  memset(cells, 0, CELLS * sizeof *cells);
  MPI_Barrier(WORLD);
  chosen->run();
  if (win != MPI_WIN_NULL) MPI_Win_free(&win);
}

int main(int argc, char** argv) {
  int provided;
  wrong = strcmp(argv[1], "wrong") == 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
  MPI_Comm_rank(WORLD, &rank);
  for (int next = 2; next < argc; next++) run(argv[next]);
  return MPI_Finalize();
}
