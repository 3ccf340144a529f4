/* Part of calls.c: the collective calls with parts, the scans, and their nonblocking forms. */

enum { MOST_RANKS = 8, MOST_ITEMS = MOST_RANKS * (MOST_RANKS + 1) / 2 };

static int is_nonblocking;

/* Makes the call in the form that is being tried. */
#define EITHER(blocking, nonblocking, ...)                                       \
  do {                                                                           \
    MPI_Request request = MPI_REQUEST_NULL;                                      \
    is_nonblocking ? nonblocking(__VA_ARGS__, &request) : blocking(__VA_ARGS__); \
    MPI_Wait(&request, MPI_STATUS_IGNORE);                                       \
  } while (0)

/* Rank r has r + 1 items, and the parts lie in the reverse order of the ranks. */
static void uneven_parts(void) {
  int counts[MOST_RANKS], places[MOST_RANKS], own[MOST_RANKS], all[MOST_ITEMS] = {0};
  for (int peer = size - 1, place = 0; peer >= 0; place += counts[peer--])
    counts[peer] = peer + 1, places[peer] = place;
  for (int item = 0; item <= rank; item++) own[item] = 10 * rank + item;
  EITHER(MPI_Gatherv, MPI_Igatherv, own, rank + 1, MPI_INT, all, counts, places, MPI_INT, 1, WORLD);
  assert(rank != 1 || all[places[size - 1] + 1] == 10 * (size - 1) + 1);
  memset(own, 0, sizeof own);
  EITHER(MPI_Scatterv, MPI_Iscatterv, all, counts, places, MPI_INT, own, rank + 1, MPI_INT, 1, WORLD);
  assert(own[rank] == 11 * rank);
  memcpy(&all[places[rank]], own, counts[rank] * sizeof *own);
  EITHER(MPI_Allgatherv, MPI_Iallgatherv, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all, counts, places, MPI_INT,
         WORLD);
  for (int peer = 0; peer < size; peer++) assert(all[places[peer] + peer] == 11 * peer);
  for (int item = 0; item < MOST_ITEMS; item++) all[item] = item;
  EITHER(MPI_Reduce_scatter, MPI_Ireduce_scatter, all, own, counts, MPI_INT, MPI_SUM, WORLD);
  assert(own[0] == size * rank * (rank + 1) / 2);
  EITHER(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, MPI_IN_PLACE, all, 2, MPI_INT, MPI_SUM, WORLD);
  assert(all[1] == size * (2 * rank + 1));
}

static void all_to_all(void) {
  int out[MOST_RANKS], in[MOST_RANKS], counts[MOST_RANKS], places[MOST_RANKS], offsets[MOST_RANKS];
  MPI_Datatype kinds[MOST_RANKS];
  for (int peer = 0; peer < size; peer++) {
    out[peer] = 10 * rank + peer, counts[peer] = peer != rank, places[peer] = peer;
    offsets[peer] = peer * (int)sizeof(int), kinds[peer] = MPI_INT;
  }
  EITHER(MPI_Alltoall, MPI_Ialltoall, out, 1, MPI_INT, in, 1, MPI_INT, WORLD);
  assert(in[left] == 10 * left + rank);
  EITHER(MPI_Alltoallv, MPI_Ialltoallv, MPI_IN_PLACE, NULL, NULL, MPI_INT, in, counts, places, MPI_INT,
         WORLD);
  assert(memcmp(in, out, size * sizeof *in) == 0);
  EITHER(MPI_Alltoallw, MPI_Ialltoallw, out, counts, offsets, kinds, in, counts, offsets, kinds, WORLD);
  assert(in[right] == 10 * right + rank);
}

/* Writes the digits of one number after those of the other, so it does not commute. */
static void join_digits(void* in, void* in_out, int* count, MPI_Datatype* type) {
  for (int item = 0; item < *count; item++) {
    int* digits = (int*)in_out + item;
    int shifted = ((int*)in)[item];
    for (int rest = *digits; rest != 0; rest /= 10) shifted *= 10;
    *digits += shifted;
  }
}

static void scans(void) {
  int digit = rank + 1, through = 0, before = 0, expected = 0, commutes;
  MPI_Op append;
  MPI_Op_create(join_digits, 0, &append);
  MPI_Op_commutative(append, &commutes);
  EITHER(MPI_Scan, MPI_Iscan, &digit, &through, 1, MPI_INT, append, WORLD);
  EITHER(MPI_Exscan, MPI_Iexscan, &digit, &before, 1, MPI_INT, append, WORLD);
  for (int peer = 0; peer < rank; peer++) expected = 10 * expected + peer + 1;
  assert(!commutes && (rank == 0 || before == expected));
  MPI_Reduce_local(&expected, &digit, 1, MPI_INT, append);
  assert(through == digit && digit == 10 * expected + rank + 1);
  MPI_Op_free(&append);
}

/* Several are under way at once, and end in another order. */
static void overlapping(void) {
  int value = rank, sum = 0, most = 0, own = 0, gathered[MOST_RANKS], everywhere[MOST_RANKS],
      parts[MOST_RANKS] = {5, 6, 7, 8, 9};
  MPI_Request requests[7];
  MPI_Ibarrier(WORLD, &requests[6]);
  MPI_Ibcast(&value, 1, MPI_INT, size - 1, WORLD, &requests[5]);
  MPI_Iallreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, WORLD, &requests[4]);
  MPI_Ireduce(&rank, &most, 1, MPI_INT, MPI_MAX, 0, WORLD, &requests[3]);
  MPI_Igather(&rank, 1, MPI_INT, gathered, 1, MPI_INT, 0, WORLD, &requests[2]);
  MPI_Iallgather(&rank, 1, MPI_INT, everywhere, 1, MPI_INT, WORLD, &requests[1]);
  MPI_Iscatter(parts, 1, MPI_INT, &own, 1, MPI_INT, 1, WORLD, &requests[0]);
  MPI_Barrier(WORLD);
  MPI_Waitall(7, requests, MPI_STATUSES_IGNORE);
  assert(value == size - 1 && sum == size * (size - 1) / 2 && everywhere[left] == left && own == parts[rank]);
  assert(rank != 0 || (most == size - 1 && gathered[1] == 1));
}

static void exchanges(void) {
  assert(size <= MOST_RANKS);
  for (is_nonblocking = 0; is_nonblocking < 2; is_nonblocking++) uneven_parts(), all_to_all(), scans();
  overlapping();
}

/* More than a team's slot, a batch of a reduction and a ring can hold. */
static void large_exchanges(void) {
  enum { COUNT = 40000 };
  int *out = malloc(size * COUNT * sizeof *out), *in = malloc(size * COUNT * sizeof *in);
  for (int item = 0; item < size * COUNT; item++) out[item] = item + rank;
  for (is_nonblocking = 0; is_nonblocking < 2; is_nonblocking++) {
    EITHER(MPI_Alltoall, MPI_Ialltoall, out, COUNT, MPI_INT, in, COUNT, MPI_INT, WORLD);
    for (int item = 0; item < size * COUNT; item++)
      assert(in[item] == rank * COUNT + item % COUNT + item / COUNT);
    EITHER(MPI_Scan, MPI_Iscan, out, in, COUNT, MPI_INT, MPI_SUM, WORLD);
    for (int item = 0; item < COUNT; item++) assert(in[item] == (rank + 1) * item + rank * (rank + 1) / 2);
  }
  free(out);
  free(in);
}
