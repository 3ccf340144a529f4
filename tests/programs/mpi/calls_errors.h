/* Part of calls.c: wrong arguments, their error classes, and error handlers. */

static int handled;

static void note_error(MPI_Win* window, int* code, ...) { handled = *code; }

static void wrong_arguments(void) {
  int value = 0, pair[2] = {0};
  MPI_Datatype type;
  MPI_Group all, group;
  MPI_Win window = MPI_WIN_NULL;
  void* base;
  assert(MPI_Comm_rank(MPI_INT, &value) == MPI_ERR_COMM);
  assert(MPI_Comm_size(WORLD, NULL) == MPI_ERR_ARG);
  assert(MPI_Send(&value, -1, MPI_INT, 0, 0, WORLD) == MPI_ERR_COUNT);
  assert(MPI_Send(&value, 1, MPI_INT, size, 0, WORLD) == MPI_ERR_RANK);
  assert(MPI_Send(&value, 1, MPI_INT, 0, -5, WORLD) == MPI_ERR_TAG);
  assert(MPI_Send(NULL, 1, MPI_INT, 0, 0, WORLD) == MPI_ERR_BUFFER);
  assert(MPI_Bcast(&value, 1, MPI_INT, size, WORLD) == MPI_ERR_ROOT);
  assert(MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_FLOAT, MPI_BAND, WORLD) == MPI_ERR_OP);
  assert(MPI_Sendrecv(pair, 2, MPI_INT, rank, 0, &value, 1, MPI_INT, rank, 0, WORLD, MPI_STATUS_IGNORE) ==
         MPI_ERR_TRUNCATE);
  assert(MPI_Type_vector(INT_MAX, 1, 2, MPI_INT, &type) == MPI_ERR_NO_MEM);
  assert(MPI_Type_create_hvector(9, 1, LONG_MAX / 2, MPI_INT, &type) == MPI_ERR_ARG);
  MPI_Type_contiguous(1, MPI_INT, &type);
  assert(MPI_Send(&value, 1, type, 0, 0, WORLD) == MPI_ERR_TYPE);
  MPI_Type_free(&type);
  MPI_Comm_group(WORLD, &all);
  assert(MPI_Group_incl(all, 2, pair, &group) == MPI_ERR_RANK);
  MPI_Group_free(&all);
  assert(MPI_Win_create(&value, -1, 1, MPI_INFO_NULL, WORLD, &window) == MPI_ERR_SIZE);
  assert(MPI_Win_create(&value, 4, 0, MPI_INFO_NULL, WORLD, &window) == MPI_ERR_DISP);
  /* What one rank cannot have fails in all. */
  assert(MPI_Win_allocate(rank == 1 ? LONG_MAX : 8, 1, MPI_INFO_NULL, WORLD, &base, &window) ==
         MPI_ERR_NO_MEM);
  assert(window == MPI_WIN_NULL && MPI_Win_fence(0, window) == MPI_ERR_WIN);
}

static void wrong_operations(void) {
  int value = 7, pair[2] = {0}, *cell, length;
  float real = 0;
  char text[MPI_MAX_ERROR_STRING];
  MPI_Win window;
  MPI_Errhandler handler;
  MPI_Win_allocate(sizeof *cell, sizeof *cell, MPI_INFO_NULL, WORLD, &cell, &window);
  MPI_Win_create_errhandler(note_error, &handler);
  assert(MPI_Comm_set_errhandler(WORLD, handler) == MPI_ERR_ERRHANDLER);
  MPI_Win_set_errhandler(window, handler);
  MPI_Errhandler_free(&handler);
  assert(MPI_Win_call_errhandler(window, MPI_ERR_INFO) == MPI_SUCCESS && handled == MPI_ERR_INFO);
  assert(MPI_Win_lock(0, right, 0, window) == MPI_ERR_LOCKTYPE && handled == MPI_ERR_LOCKTYPE);
  assert(MPI_Win_fence(MPI_MODE_NOCHECK, window) == MPI_ERR_ASSERT);
  assert(MPI_Win_attach(window, &value, sizeof value) == MPI_ERR_RMA_FLAVOR);
  *cell = 0;
  MPI_Win_fence(0, window);
  assert(MPI_Put(pair, 2, MPI_INT, right, 0, 1, MPI_INT, window) == MPI_ERR_TRUNCATE);
  assert(MPI_Put(&value, 1, MPI_INT, right, -1, 1, MPI_INT, window) == MPI_ERR_DISP);
  assert(MPI_Put(&value, 1, MPI_INT, right, LONG_MAX, 1, MPI_INT, window) == MPI_ERR_RMA_RANGE);
  MPI_Error_string(MPI_ERR_RMA_RANGE, text, &length);
  assert(strstr(text, "MPI_Put") && strstr(text, "window of 4 bytes"));
  assert(MPI_Accumulate(&value, 1, MPI_INT, right, 0, 1, MPI_INT, MPI_NO_OP, window) == MPI_ERR_OP);
  assert(MPI_Accumulate(&real, 1, MPI_FLOAT, right, 0, 1, MPI_INT, MPI_SUM, window) == MPI_ERR_TYPE);
  assert(MPI_Compare_and_swap(&real, &real, pair, MPI_FLOAT, right, 0, window) == MPI_ERR_TYPE);
  MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
  assert(*cell == 0);
  MPI_Win_free(&window);
}

static void unattached_memory(void) {
  int cells[2] = {0}, value = 7;
  MPI_Aint own, theirs;
  MPI_Win window;
  MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
  MPI_Win_attach(window, cells, sizeof *cells);
  assert(MPI_Win_attach(window, cells, sizeof cells) == MPI_ERR_RMA_ATTACH);
  assert(MPI_Win_detach(window, &cells[1]) == MPI_ERR_BASE);
  MPI_Get_address(&cells[1], &own);
  MPI_Sendrecv(&own, 1, MPI_AINT, left, 0, &theirs, 1, MPI_AINT, right, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Win_lock(MPI_LOCK_SHARED, right, 0, window);
  MPI_Put(&value, 1, MPI_INT, right, theirs, 1, MPI_INT, window);
  assert(MPI_Win_flush(right, window) == MPI_ERR_RMA_RANGE);
  assert(MPI_Win_unlock(right, window) == MPI_SUCCESS);
  MPI_Win_free(&window);
  assert(cells[1] == 0);
}

static void errors(void) {
  int value = 0;
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  wrong_arguments();
  wrong_operations();
  unattached_memory();
  /* Ranks in different collective calls all learn of it. */
  assert((rank == 0 ? MPI_Barrier(WORLD) : MPI_Bcast(&value, 1, MPI_INT, 0, WORLD)) == MPI_ERR_ARG);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
}
