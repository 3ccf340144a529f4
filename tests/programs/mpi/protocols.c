/* The three kinds of synchronisation, small enough for an exhaustive search of two ranks.
 * Arguments: fence, post, exclusive, shared, poll, relock, alias or early; then allocated, created or
 * dynamic. */
#include <assert.h>
#include <mpi.h>
#include <string.h>

static int rank, *cell;
static MPI_Aint at[2];
static MPI_Win window;
static const int one = 1;

static void fence(void) {
  int value = rank + 1;
  *cell = -1;
  MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
  MPI_Put(&value, 1, MPI_INT, 1 - rank, at[1 - rank], 1, MPI_INT, window);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  assert(*cell == 2 - rank);
}

/* The only wrong one: rank 0 looks at its cell in the epoch, and the search runs that before the put. */
static void early(void) {
  MPI_Win_fence(0, window);
  if (rank == 0) assert(*cell >= 0);
  if (rank == 1) MPI_Put(&one, 1, MPI_INT, 0, at[0], 1, MPI_INT, window);
  MPI_Win_fence(0, window);
}

static void post(void) {
  MPI_Group all, peer;
  MPI_Win_get_group(window, &all);
  MPI_Group_excl(all, 1, &rank, &peer);
  int value = rank + 1;
  *cell = -1;
  MPI_Win_post(peer, 0, window);
  MPI_Win_start(peer, 0, window);
  MPI_Put(&value, 1, MPI_INT, 1 - rank, at[1 - rank], 1, MPI_INT, window);
  MPI_Win_complete(window);
  MPI_Win_wait(window);
  assert(*cell == 2 - rank);
}

/* Both add one to the cell of rank 0. */
static void lock(int kind) {
  int value;
  *cell = 0;
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Win_lock(kind, 0, 0, window);
  if (kind == MPI_LOCK_SHARED) {
    MPI_Fetch_and_op(&one, &value, MPI_INT, 0, at[0], MPI_SUM, window);
  } else {
    MPI_Get(&value, 1, MPI_INT, 0, at[0], 1, MPI_INT, window);
    MPI_Win_flush(0, window);
    ++value;
    MPI_Put(&value, 1, MPI_INT, 0, at[0], 1, MPI_INT, window);
  }
  MPI_Win_unlock(0, window);
  MPI_Barrier(MPI_COMM_WORLD);
  assert(rank != 0 || *cell == 2);
}

/* Rank 0 makes only calls that never wait, and still serves rank 1. */
static void poll(void) {
  *cell = 0;
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Win_lock_all(0, window);
  if (rank == 1) MPI_Accumulate(&one, 1, MPI_INT, 0, at[0], 1, MPI_INT, MPI_REPLACE, window);
  for (int value = rank; value == 0;) {
    MPI_Fetch_and_op(NULL, &value, MPI_INT, 0, at[0], MPI_NO_OP, window);
    MPI_Win_flush(0, window);
  }
  MPI_Win_unlock_all(window);
}

/* Rank 0 keeps taking its own lock, and rank 1 still gets its turn. */
static void relock(void) {
  *cell = 0;
  MPI_Barrier(MPI_COMM_WORLD);
  for (int value = 0; value == 0;) {
    MPI_Win_lock(rank == 0 ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 0, 0, window);
    if (rank == 1) MPI_Put(&one, 1, MPI_INT, 0, at[0], 1, MPI_INT, window);
    value = rank == 1 || *cell == 1;
    MPI_Win_unlock(0, window);
  }
}

/* A second window lies over the first one's memory. What has been flushed in it can be loaded. */
static void alias(void) {
  MPI_Win second;
  MPI_Aint bytes;
  int unit, before, *theirs;
  *cell = 0;
  MPI_Win_shared_query(window, 1, &bytes, &unit, &theirs);
  MPI_Win_create(cell, sizeof *cell, sizeof *cell, MPI_INFO_NULL, MPI_COMM_WORLD, &second);
  if (rank == 0) {
    MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, second);
    MPI_Fetch_and_op(&one, &before, MPI_INT, 1, 0, MPI_SUM, second);
    MPI_Win_flush(1, second);
    assert(before == 0 && *theirs == 1);
    MPI_Accumulate(&one, 1, MPI_INT, 1, 0, 1, MPI_INT, MPI_SUM, second);
    MPI_Win_unlock(1, second);
    assert(*theirs == 2);
  }
  MPI_Win_free(&second);
}

int main(int argc, char** argv) {
  int own = 0;
  cell = &own;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (strcmp(argv[2], "allocated") == 0) {
    MPI_Win_allocate(sizeof own, sizeof own, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &window);
  } else if (strcmp(argv[2], "created") == 0) {
    MPI_Win_create(cell, sizeof own, sizeof own, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  } else {
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_attach(window, cell, sizeof own);
    MPI_Get_address(cell, &at[rank]);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, at, 1, MPI_AINT, MPI_COMM_WORLD);
  }
  if (strcmp(argv[1], "fence") == 0) fence();
  if (strcmp(argv[1], "post") == 0) post();
  if (strcmp(argv[1], "exclusive") == 0) lock(MPI_LOCK_EXCLUSIVE);
  if (strcmp(argv[1], "shared") == 0) lock(MPI_LOCK_SHARED);
  if (strcmp(argv[1], "poll") == 0) poll();
  if (strcmp(argv[1], "relock") == 0) relock();
  if (strcmp(argv[1], "early") == 0) early();
  if (strcmp(argv[1], "alias") == 0) alias();
  MPI_Win_free(&window);
  MPI_Finalize();
  return 0;
}
