/* Wrong messages, collective calls and buffers, and what a rank leaves behind. */
#include "scenarios.h"

SCENARIO(a_message_keeps_its_types) {
  union {
    int whole;
    float real;
  } value = {0};
  MPI_Request request;
  if (rank == 0) return (void)MPI_Send(&value, 1, MPI_INT, 1, 0, WORLD);    /* <- */
  MPI_Irecv(&value, 1, wrong ? MPI_FLOAT : MPI_INT, 0, 0, WORLD, &request); /* <- */
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

SCENARIO(a_collective_has_one_count) {
  int values[2] = {0};
  if (rank == 0) MPI_Bcast(values, 2 - wrong, MPI_INT, 0, WORLD); /* <- */
  if (rank == 1) MPI_Bcast(values, 2, MPI_INT, 0, WORLD);         /* <- */
}

static void keep(void* in, void* in_out, int* count, MPI_Datatype* type) {}
static void copy(void* in, void* in_out, int* count, MPI_Datatype* type) { memcpy(in_out, in, sizeof(int)); }

SCENARIO(a_reduction_has_one_operator) {
  int result;
  MPI_Op op;
  MPI_Op_create(wrong && rank == 1 ? keep : copy, 0, &op);
  if (rank == 0) MPI_Scan(&one, &result, 1, MPI_INT, op, WORLD); /* <- */
  if (rank == 1) MPI_Scan(&one, &result, 1, MPI_INT, op, WORLD); /* <- */
}

SCENARIO(a_collective_has_two_buffers) {
  int value = 1;
  MPI_Allreduce(wrong ? &value : MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, WORLD); /* <- */
}

SCENARIO(a_pending_collective_keeps_its_buffer) {
  int value = 1;
  MPI_Request request;
  MPI_Ibcast(&value, 1, MPI_INT, 0, WORLD, &request); /* <- */
  if (wrong && rank == 0) value = 2;                  /* <- */
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

SCENARIO(a_started_request_keeps_its_buffer) {
  int value = 0;
  MPI_Request request;
  (rank == 0 ? MPI_Send_init(&value, 1, MPI_INT, 1, 0, WORLD, &request)
             : MPI_Recv_init(&value, 1, MPI_INT, 0, 0, WORLD, &request));
  value = 1;
  MPI_Start(&request);               /* <- */
  if (wrong && rank == 0) value = 2; /* <- */
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Request_free(&request);
}

SCENARIO(a_local_has_its_type) {
  struct {
    int count;
    double parts[2];
  } local = {0};
  MPI_Bcast(&local, sizeof local, MPI_CHAR, 0, WORLD);
  MPI_Bcast(local.parts, 2, wrong ? MPI_LONG : MPI_DOUBLE, 0, WORLD); /* <- */
}

SCENARIO(a_static_has_its_type) {
  static long totals[2][2];
  static char raw[8];
  MPI_Bcast(raw, 1, MPI_DOUBLE, 0, WORLD);
  MPI_Bcast(totals[1], 2, wrong ? MPI_INT : MPI_UNSIGNED_LONG, 0, WORLD); /* <- */
}

SCENARIO(a_receive_has_the_room_that_it_offers) {
  int* block = malloc(sizeof *block);
  if (rank == 0) SEND(1, 0);
  if (rank == 1) MPI_Recv(block, 1 + wrong, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE); /* <- */
  free(block);
}

SCENARIO(a_derived_type_fits_its_variable) {
  static int grid[3][3];
  MPI_Datatype column;
  MPI_Type_vector(3 + wrong, 1, 3, MPI_INT, &column);
  MPI_Type_commit(&column);
  MPI_Bcast(&grid[0][2], 1, column, 0, WORLD); /* <- */
}

SCENARIO(the_parts_fit_their_variable) {
  int all[2], first = 0, second = 0, counts[] = {1, 1}, places[] = {0, 1 + wrong};
  MPI_Aint addresses[2];
  MPI_Datatype both;
  /* Addresses may join two variables. */
  MPI_Get_address(&first, &addresses[0]);
  MPI_Get_address(&second, &addresses[1]);
  MPI_Type_create_hindexed(2, counts, addresses, MPI_INT, &both);
  MPI_Type_commit(&both);
  MPI_Bcast(MPI_BOTTOM, 1, both, 0, WORLD);
  MPI_Allgatherv(&one, 1, MPI_INT, all, counts, places, MPI_INT, WORLD); /* <- */
}

SCENARIO(a_ready_send_follows_its_receive) {
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank == 1) MPI_Irecv(NULL, 0, MPI_INT, 0, 0, WORLD, &request); /* <- */
  if (!wrong) MPI_Barrier(WORLD);
  if (rank == 0) MPI_Rsend(NULL, 0, MPI_INT, 1, 0, WORLD); /* <- */
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

SCENARIO(buffered_messages_fit_together) {
  char room[sizeof one + MPI_BSEND_OVERHEAD];
  int value, bytes;
  void* address;
  MPI_Buffer_attach(room, sizeof room);
  for (int turn = 0; turn < 2; turn++) {
    if (rank == 0) MPI_Bsend(&one, 1, MPI_INT, 1, 0, WORLD); /* <- */
    if (rank == 1) MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    if (!wrong) MPI_Barrier(WORLD);
  }
  MPI_Buffer_detach(&address, &bytes);
}

#define FINALIZE() (MPI_Win_free(&win), exit(MPI_Finalize()))

SCENARIO(every_request_is_completed) {
  MPI_Request request;
  MPI_Isend(&one, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request); /* <- */
  if (wrong) FINALIZE();                                          /* <- */
  MPI_Request_free(&request);
}

SCENARIO(every_message_is_received) {
  if (rank == 0) SEND(1, 0); /* <- */
  if (wrong) FINALIZE();     /* <- */
  if (rank == 1) RECEIVE(0, 0);
}

SCENARIO(every_collective_is_joined) {
  int value = 0;
  MPI_Comm copy_of_world;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Comm_dup(WORLD, &copy_of_world);
  if (rank == 0 || !wrong) MPI_Ibcast(&value, 1, MPI_INT, 0, copy_of_world, &request); /* <- */
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  if (wrong) FINALIZE(); /* <- */
}

SCENARIO(every_window_is_freed) {
  MPI_Win other;
  MPI_Win_create(NULL, 0, 1, MPI_INFO_NULL, WORLD, &other); /* <- */
  MPI_Win_free(wrong ? &win : &other);
  if (wrong) exit(MPI_Finalize()); /* <- */
}
