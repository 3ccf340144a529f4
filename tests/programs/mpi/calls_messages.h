/* Part of calls.c: the modes of sending, persistent requests, matched probes, and packed data. */

static void modes(void) {
  enum { ROOM = 2 * (sizeof(int) + MPI_BSEND_OVERHEAD) };
  char room[ROOM];
  void* detached;
  int got[6], bytes, done, indices[6], finished = 0;
  MPI_Request receives[6], sends[3];
  MPI_Status statuses[6];
  for (int tag = 0; tag < 6; tag++) MPI_Irecv(&got[tag], 1, MPI_INT, left, tag, WORLD, &receives[tag]);
  MPI_Barrier(WORLD);
  MPI_Buffer_attach(room, ROOM);
  MPI_Bsend(&rank, 1, MPI_INT, right, 0, WORLD);
  MPI_Ibsend(&rank, 1, MPI_INT, right, 1, WORLD, &sends[0]);
  MPI_Rsend(&rank, 1, MPI_INT, right, 2, WORLD);
  MPI_Irsend(&rank, 1, MPI_INT, right, 3, WORLD, &sends[1]);
  MPI_Issend(&rank, 1, MPI_INT, right, 4, WORLD, &sends[2]);
  MPI_Ssend(&rank, 1, MPI_INT, right, 5, WORLD);
  MPI_Waitall(3, sends, MPI_STATUSES_IGNORE);
  for (; MPI_Waitsome(6, receives, &done, indices, statuses), done != MPI_UNDEFINED; finished += done) {
    for (int each = 0; each < done; each++)
      assert(statuses[each].MPI_TAG == indices[each] && got[indices[each]] == left);
  }
  assert(finished == 6);
  MPI_Testsome(6, receives, &done, indices, statuses);
  assert(done == MPI_UNDEFINED);
  MPI_Buffer_detach(&detached, &bytes);
  assert(detached == room && bytes == ROOM);
  got[0] = rank;
  MPI_Sendrecv_replace(got, 1, MPI_INT, right, 0, left, 0, WORLD, MPI_STATUS_IGNORE);
  assert(got[0] == left);
}

static void persistent(void) {
  int out[2], in[2], flag = 0;
  MPI_Datatype pair;
  MPI_Request requests[2];
  MPI_Status status;
  MPI_Type_contiguous(2, MPI_INT, &pair);
  MPI_Type_commit(&pair);
  MPI_Recv_init(in, 1, pair, left, 7, WORLD, &requests[0]);
  MPI_Ssend_init(out, 1, pair, right, 7, WORLD, &requests[1]);
  MPI_Type_free(&pair);
  for (int turn = 0; turn < 2; turn++) {
    out[0] = rank, out[1] = turn;
    MPI_Startall(2, requests);
    for (flag = 0; !flag;) MPI_Request_get_status(requests[0], &flag, &status);
    assert(status.MPI_SOURCE == left && in[0] == left && in[1] == turn);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    assert(requests[0] != MPI_REQUEST_NULL);
  }
  MPI_Test(&requests[0], &flag, &status);
  assert(flag && status.MPI_SOURCE == MPI_ANY_SOURCE);
  MPI_Start(&requests[0]);
  MPI_Cancel(&requests[0]);
  MPI_Wait(&requests[0], &status);
  MPI_Test_cancelled(&status, &flag);
  assert(flag);
  MPI_Request_free(&requests[0]);
  MPI_Request_free(&requests[1]);
}

static void matched_probes(void) {
  int values[] = {1, 2, 3}, got[3], flag = 0;
  MPI_Request requests[4];
  MPI_Message first, second;
  MPI_Status status;
  for (int each = 0; each < 3; each++) MPI_Isend(&values[each], 1, MPI_INT, right, 8, WORLD, &requests[each]);
  MPI_Mprobe(left, 8, WORLD, &first, &status);
  while (!flag) MPI_Improbe(MPI_ANY_SOURCE, 8, WORLD, &flag, &second, &status);
  MPI_Recv(&got[2], 1, MPI_INT, left, 8, WORLD, MPI_STATUS_IGNORE);
  MPI_Imrecv(&got[1], 1, MPI_INT, &second, &requests[3]);
  MPI_Mrecv(&got[0], 1, MPI_INT, &first, &status);
  MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
  assert(first == MPI_MESSAGE_NULL && status.MPI_SOURCE == left && memcmp(got, values, sizeof got) == 0);
  MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &first, &status);
  assert(first == MPI_MESSAGE_NO_PROC);
  MPI_Mrecv(got, 1, MPI_INT, &first, &status);
  assert(status.MPI_SOURCE == MPI_PROC_NULL);
}

static void packing(void) {
  int grid[3][2] = {{1}, {2}, {3}}, back[3], bytes, position = 0, counts[3], combiner, integers[3];
  double real = 0.5;
  char packed[64], name[MPI_MAX_OBJECT_NAME];
  MPI_Aint addresses[2];
  MPI_Datatype column, wide, inner;
  MPI_Status status;
  MPI_Type_vector(3, 1, 2, MPI_INT, &column);
  MPI_Type_create_resized(column, 0, 64, &wide);
  MPI_Type_free(&column);
  MPI_Type_get_envelope(wide, &counts[0], &counts[1], &counts[2], &combiner);
  assert(combiner == MPI_COMBINER_RESIZED && counts[0] == 0 && counts[1] == 2 && counts[2] == 1);
  MPI_Type_get_contents(wide, 0, 2, 1, integers, addresses, &column);
  MPI_Type_get_contents(column, 3, 0, 1, integers, addresses, &inner);
  assert(addresses[1] == 64 && integers[0] == 3 && integers[2] == 2 && inner == MPI_INT);
  MPI_Type_commit(&column);
  MPI_Type_set_name(column, "column");
  MPI_Type_get_name(column, name, &bytes);
  assert(strcmp(name, "column") == 0);
  MPI_Pack_size(1, column, WORLD, &bytes);
  assert(bytes >= 3 * (int)sizeof(int));
  MPI_Pack(grid, 1, column, packed, sizeof packed, &position, WORLD);
  MPI_Pack(&real, 1, MPI_DOUBLE, packed, sizeof packed, &position, WORLD);
  MPI_Sendrecv_replace(packed, position, MPI_PACKED, right, 0, left, 0, WORLD, &status);
  position = 0, real = 0;
  MPI_Unpack(packed, sizeof packed, &position, back, 3, MPI_INT, WORLD);
  MPI_Unpack(packed, sizeof packed, &position, &real, 1, MPI_DOUBLE, WORLD);
  assert(back[2] == 3 && real == 0.5);
  MPI_Sendrecv(back, 2, MPI_INT, right, 0, &grid[0][1], 1, column, left, 0, WORLD, &status);
  MPI_Get_count(&status, column, &counts[0]);
  MPI_Get_elements(&status, column, &counts[1]);
  assert(counts[0] == MPI_UNDEFINED && counts[1] == 2 && grid[1][1] == 2);
  MPI_Type_match_size(MPI_TYPECLASS_REAL, sizeof real, &inner);
  MPI_Type_size(inner, &bytes);
  assert(bytes == sizeof real);
  MPI_Type_free(&column);
  MPI_Type_free(&wide);
}
