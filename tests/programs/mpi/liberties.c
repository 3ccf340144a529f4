/* Programs that work only with some libraries. The first argument names one, and a second leaves its mistake
 * in. */
#include <assert.h>
#include <mpi.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define SEND(to, tag) MPI_Send(&rank, 1, MPI_INT, to, tag, WORLD)

static int rank, size, wrong;

/* Returns the sender's rank. */
static int receive(int from, int tag) {
  int sender;
  MPI_Recv(&sender, 1, MPI_INT, from, tag, WORLD, MPI_STATUS_IGNORE);
  return sender;
}

/* A standard send may wait for its receive. */
static void ring(void) {
  const int sends_first = wrong || rank != 0;
  if (sends_first) SEND((rank + 1) % size, 0);
  receive((rank + size - 1) % size, 0);
  if (!sends_first) SEND((rank + 1) % size, 0);
}

/* So may the request of one. */
static void polled_send(void) {
  int done = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank == 0) MPI_Isend(&rank, 1, MPI_INT, 1, 0, WORLD, &request);
  if (rank == 1 && !wrong) receive(0, 0);
  while (!done) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  MPI_Barrier(WORLD);
  if (rank == 1 && wrong) receive(0, 0);
}

/* Rank 2 can come first only if rank 0's first send is buffered, and then two sends that are not deadlock. */
static void partly_buffered(void) {
  if (rank == 0) SEND(1, 0), SEND(2, 0);
  if (rank == 2) receive(0, 0), SEND(1, 0), SEND(1, 1), receive(1, 1);
  if (rank != 1) return;
  const int first = receive(MPI_ANY_SOURCE, 0);
  receive(MPI_ANY_SOURCE, 0);
  wrong&& first == 2 ? (SEND(2, 1), receive(2, 1)) : (receive(2, 1), SEND(2, 1));
}

/* Detaching may wait until the buffered messages are received. */
static void detach(void) {
  char room[sizeof rank + MPI_BSEND_OVERHEAD];
  void* address;
  int bytes;
  MPI_Buffer_attach(room, sizeof room);
  MPI_Bsend(&rank, 1, MPI_INT, 1 - rank, 0, WORLD);
  if (!wrong) receive(1 - rank, 0);
  MPI_Buffer_detach(&address, &bytes);
  if (wrong) receive(1 - rank, 0);
}

/* The root of a broadcast may return before the others have begun, so its next message may come first. */
static void early_root(void) {
  int value = 0;
  if (rank == 2) SEND(1, 0);
  if (rank == 1) assert(receive(wrong ? MPI_ANY_SOURCE : 2, 0) == 2);
  MPI_Bcast(&value, 1, MPI_INT, 0, WORLD);
  if (rank == 0) SEND(1, 0);
  if (rank == 1) receive(MPI_ANY_SOURCE, 0);
}

/* Or it may wait for them, also in its nonblocking form. */
static void waiting_root(void) {
  int value = 0;
  MPI_Request request;
  if (rank == 1) receive(0, 0);
  MPI_Ibcast(&value, 1, MPI_INT, 0, WORLD, &request);
  if (rank == 0 && !wrong) SEND(1, 0);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  if (rank == 0 && wrong) SEND(1, 0);
}

/* A message may be overtaken by one that is sent after a barrier, although its receive was posted before. */
static void overtaken(void) {
  int first = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank == 0) MPI_Isend(&rank, 1, MPI_INT, 2, 0, WORLD, &request);
  if (rank == 2) MPI_Irecv(&first, 1, MPI_INT, wrong ? MPI_ANY_SOURCE : 0, 0, WORLD, &request);
  MPI_Barrier(WORLD);
  if (rank == 1) SEND(2, 0);
  if (rank == 2) receive(MPI_ANY_SOURCE, 0);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  assert(first == 0);
}

/* The messages of one sender keep their order, also behind a wildcard. A probe may miss one that has been
 * sent. */
static void probed(void) {
  int values[2] = {1, 2}, got[2], is_there = 0;
  MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  for (int each = 0; rank == 0 && each < 2; each++)
    MPI_Isend(&values[each], 1, MPI_INT, 1, 0, WORLD, &requests[each]);
  MPI_Barrier(WORLD);
  if (rank == 1) {
    if (!wrong) MPI_Probe(0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Iprobe(0, 0, WORLD, &is_there, MPI_STATUS_IGNORE);
    assert(is_there);
    MPI_Irecv(&got[0], 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &requests[0]);
    assert(receive(0, 0) == 2);
  }
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

/* Of two requests that are complete, either may be returned, and `MPI_Waitsome` need not return both. */
static void any_request(int wants_some) {
  int got[2], done = 1, indices[2] = {0};
  MPI_Request requests[2];
  if (rank == 1) return;
  for (int tag = 0; tag < 2; tag++) MPI_Irecv(&got[tag], 1, MPI_INT, 0, tag, WORLD, &requests[tag]);
  SEND(0, 0), SEND(0, 1);
  wants_some ? MPI_Waitsome(2, requests, &done, indices, MPI_STATUSES_IGNORE)
             : MPI_Waitany(2, requests, indices, MPI_STATUS_IGNORE);
  assert(!wrong || (wants_some ? done == 2 : indices[0] == 0));
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void any(void) { any_request(0); }
static void some(void) { any_request(1); }

/* A receive can be cancelled although its message has been sent. */
static void cancelled(void) {
  int got, is_cancelled = 0;
  MPI_Request request;
  MPI_Status status;
  rank == 0 ? MPI_Isend(&rank, 1, MPI_INT, 1, 0, WORLD, &request)
            : MPI_Irecv(&got, 1, MPI_INT, 0, 0, WORLD, &request);
  MPI_Barrier(WORLD);
  if (rank == 1) MPI_Cancel(&request);
  MPI_Wait(&request, &status);
  if (rank == 1) MPI_Test_cancelled(&status, &is_cancelled);
  assert(!wrong || !is_cancelled);
  if (is_cancelled) receive(0, 0);
}

static MPI_Win window_of_zero(int** cell) {
  MPI_Win win;
  MPI_Win_allocate(sizeof **cell, sizeof **cell, MPI_INFO_NULL, WORLD, cell, &win);
  **cell = 0;
  MPI_Barrier(WORLD);
  return win;
}

/* A lock need not be held before a call that completes something, whatever has been issued under it. */
static void deferred_lock(void) {
  int one = 1, *cell;
  MPI_Win win = window_of_zero(&cell);
  if (rank == 1) receive(0, 0);
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win);
  if (rank == 0) {
    MPI_Put(&one, 1, MPI_INT, 1, 0, 1, MPI_INT, win);
    if (!wrong) MPI_Win_flush(1, win);
    SEND(1, 0);
  }
  assert(rank == 0 || *cell == 1);
  MPI_Win_unlock(1, win);
  MPI_Win_free(&win);
}

/* A start need not wait for its post, so a message that follows it may come before one that precedes the
 * post. */
static void deferred_start(void) {
  int *cell, peer = 1 - rank;
  MPI_Group all, other;
  MPI_Win win = window_of_zero(&cell);
  MPI_Comm_group(WORLD, &all);
  if (rank != 2) MPI_Group_incl(all, 1, &peer, &other);
  if (rank == 0) {
    MPI_Win_start(other, 0, win);
    MPI_Put(&size, 1, MPI_INT, 1, 0, 1, MPI_INT, win);
    SEND(1, 0);
    MPI_Win_complete(win);
  } else if (rank == 1) {
    assert(receive(wrong ? MPI_ANY_SOURCE : 2, 0) == 2);
    MPI_Win_post(other, 0, win);
    receive(MPI_ANY_SOURCE, 0);
    MPI_Win_wait(win);
    assert(*cell == size);
  } else {
    SEND(1, 0);
  }
  MPI_Win_free(&win);
}

/* Nothing here can tell how long a call waits, so there is one execution. */
static void indifferent(void) {
  int value = rank, sum;
  for (int turn = 0; turn < 3; turn++) {
    MPI_Bcast(&value, 1, MPI_INT, turn % size, WORLD);
    MPI_Reduce(&value, &sum, 1, MPI_INT, MPI_SUM, 0, WORLD);
  }
}

static void missing(void) {
  MPI_File file;
  if (wrong) MPI_File_open(WORLD, "data", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
}

int main(int argc, char** argv) {
#define PROGRAM(name) \
  { #name, name }
  static const struct {
    const char* name;
    void (*run)(void);
  } programs[] = {PROGRAM(ring),           PROGRAM(polled_send), PROGRAM(partly_buffered),
                  PROGRAM(detach),         PROGRAM(early_root),  PROGRAM(waiting_root),
                  PROGRAM(overtaken),      PROGRAM(probed),      PROGRAM(any),
                  PROGRAM(some),           PROGRAM(cancelled),   PROGRAM(deferred_lock),
                  PROGRAM(deferred_start), PROGRAM(indifferent), PROGRAM(missing)};
  int chosen = 0;
  while (strcmp(programs[chosen].name, argv[1]) != 0) chosen++;
  wrong = argc > 2;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  programs[chosen].run();
  return MPI_Finalize();
}
