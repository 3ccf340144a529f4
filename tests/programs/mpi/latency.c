/* Prints the microseconds that MPI's basic steps take. Every rank makes each step at once, on its right
 * neighbour, and the slowest counts. Each figure is the median of 7 batches of about 20 ms. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static int right;
static long value, fetched;

static void barrier(MPI_Win window) { MPI_Barrier(MPI_COMM_WORLD); }

static void put_fence(MPI_Win window) {
  MPI_Put(&value, 1, MPI_LONG, right, 0, 1, MPI_LONG, window);
  MPI_Win_fence(0, window);
}

static void put_flush(MPI_Win window) {
  MPI_Put(&value, 1, MPI_LONG, right, 0, 1, MPI_LONG, window);
  MPI_Win_flush(right, window);
}

static void fetch_flush(MPI_Win window) {
  MPI_Fetch_and_op(&value, &fetched, MPI_LONG, right, 0, MPI_SUM, window);
  MPI_Win_flush(right, window);
}

static double seconds_for(long steps, void (*step)(MPI_Win), MPI_Win window) {
  MPI_Barrier(MPI_COMM_WORLD);
  double seconds = MPI_Wtime();
  for (long done = 0; done < steps; ++done) step(window);
  seconds = MPI_Wtime() - seconds;
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return seconds;
}

static int ascending(const void* left, const void* other) {
  return (*(const double*)left > *(const double*)other) - (*(const double*)left < *(const double*)other);
}

static void measure(const char* name, void (*step)(MPI_Win), MPI_Win window) {
  enum { batches = 7 };
  seconds_for(1, step, window); /* The first step may connect the ranks. */
  long steps = 2;
  /* Twice, so that one interruption does not leave the batches short. */
  while (seconds_for(steps, step, window) < 0.015 || seconds_for(steps, step, window) < 0.015) steps *= 2;
  double seconds[batches];
  for (int batch = 0; batch < batches; ++batch) seconds[batch] = seconds_for(steps, step, window);
  qsort(seconds, batches, sizeof *seconds, ascending);
  if (right == 1) printf("%s %g\n", name, seconds[batches / 2] * 1e6 / (double)steps);
}

static void measure_window(const char* fence_name, const char* flush_name, const char* fetch_name,
                           MPI_Win window) {
  MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
  measure(fence_name, put_fence, window);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  MPI_Win_lock(MPI_LOCK_SHARED, right, 0, window);
  measure(flush_name, put_flush, window);
  if (fetch_name) measure(fetch_name, fetch_flush, window);
  MPI_Win_unlock(right, window);
  MPI_Win_free(&window);
}

int main(int argc, char** argv) {
  int rank, size;
  long own[8], *allocated;
  MPI_Win window;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  right = (rank + 1) % size;
  measure("barrier", barrier, MPI_WIN_NULL);
  MPI_Win_allocate(sizeof own, sizeof *own, MPI_INFO_NULL, MPI_COMM_WORLD, &allocated, &window);
  measure_window("put+fence/allocated", "put+flush/allocated", "fetch+flush/allocated", window);
  MPI_Win_create(own, sizeof own, sizeof *own, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  measure_window("put+fence/created", "put+flush/created", NULL, window);
  MPI_Finalize();
  return 0;
}
