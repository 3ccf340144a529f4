/* Wrong calls that no single rank, or no library, could tell; and waits that never end. */
#include <pthread.h>

#include "scenarios.h"

SCENARIO(no_precede_is_true) {
  MPI_Win_fence(0, win); /* <- */
  if (rank == 0) PUT(&one, 1, 0);
  MPI_Win_fence(wrong ? MPI_MODE_NOPRECEDE : 0, win); /* <- */
}

SCENARIO(no_succeed_is_unanimous) {
  if (rank == 0) MPI_Win_fence(MPI_MODE_NOSUCCEED, win);             /* <- */
  if (rank == 1) MPI_Win_fence(wrong ? 0 : MPI_MODE_NOSUCCEED, win); /* <- */
}

SCENARIO(no_store_is_true) {
  MPI_Win_fence(0, win);
  if (rank == 0) cells[3] = 1;                                   /* <- */
  MPI_Win_fence(rank == 1 || wrong ? MPI_MODE_NOSTORE : 0, win); /* <- */
}

SCENARIO(no_put_is_true) {
  int value = 0;
  MPI_Win_fence(MPI_MODE_NOPUT, win);                           /* <- */
  if (rank == 0) wrong ? PUT(&value, 1, 0) : GET(&value, 1, 0); /* <- */
  MPI_Win_fence(0, win);
}

SCENARIO(no_check_needs_the_post_first) {
  if (rank == 1) MPI_Win_post(group_of(0), MPI_MODE_NOCHECK, win);
  if (!wrong) MPI_Barrier(WORLD);
  if (rank == 0) MPI_Win_start(group_of(1), MPI_MODE_NOCHECK, win); /* <- */
  rank == 0 ? MPI_Win_complete(win) : MPI_Win_wait(win);
}

SCENARIO(no_check_needs_no_rival) {
  if (rank == 0) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, MPI_MODE_NOCHECK, win), UNLOCK(1); /* <- */
  if (!wrong) MPI_Barrier(WORLD);
  if (rank == 1) SHARE(1), UNLOCK(1); /* <- */
}

SCENARIO(a_window_is_not_locked_and_exposed) {
  if (rank == 1) MPI_Win_post(MPI_GROUP_EMPTY, 0, win), MPI_Win_wait(win); /* <- */
  if (!wrong) MPI_Barrier(WORLD);
  if (rank == 0) SHARE(1), UNLOCK(1); /* <- */
}

SCENARIO(a_post_finds_its_start) {
  if (rank == 1) MPI_Win_post(group_of(0), 0, win), MPI_Win_wait(win); /* <- */
  if (rank == 0 && !wrong) MPI_Win_start(group_of(1), 0, win), MPI_Win_complete(win);
  MPI_Win_free(&win); /* <- */
}

SCENARIO(types_match) {
  float value = 0;
  MPI_Win_fence(0, win);
  MPI_Put(&value, 1, MPI_FLOAT, 1 - rank, 0, 1, wrong ? MPI_INT : MPI_FLOAT, win); /* <- */
  MPI_Win_fence(0, win);
}

SCENARIO(the_library_finds_a_bad_argument) {
  double value = 0;
  MPI_Win_fence(0, win);
  MPI_Accumulate(&value, 1, MPI_DOUBLE, 1, 0, 1, MPI_DOUBLE, wrong ? MPI_BXOR : MPI_SUM, win); /* <- */
  MPI_Win_fence(0, win);
}

SCENARIO(a_returned_error_is_the_programs_business) {
  int value = 0;
  if (!wrong) MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
  assert(GET(&value, 0, 0) == MPI_ERR_RMA_SYNC); /* <- */
  SHARE(0);
  assert(MPI_Accumulate(&value, 1, MPI_FLOAT, 0, 0, 1, MPI_FLOAT, MPI_BXOR, win) == MPI_ERR_OP);
  value = 1;
  UNLOCK(0);
}

SCENARIO(a_null_target_needs_no_memory) {
  int value = 0;
  MPI_Win_fence(0, win);
  GET(&value, wrong ? 0 : MPI_PROC_NULL, CELLS); /* <- */
  value = 1;
  MPI_Win_fence(0, win);
}

SCENARIO(finalize_needs_closed_epochs) {
  SHARE(0); /* <- */
  if (!wrong) UNLOCK(0), MPI_Win_free(&win);
  exit(MPI_Finalize()); /* <- */
}

SCENARIO(a_rank_finalises) {
  MPI_Barrier(WORLD); /* <- */
  if (wrong) exit(0);
}

static void put_a_local(void) {
  int local = 1;
  PUT(&local, 1, 0); /* <- a_buffer_outlives_its_operation */
  if (!wrong) MPI_Win_flush_local(1, win);
}

SCENARIO(a_buffer_outlives_its_operation) {
  if (rank != 0) return;
  SHARE(1);
  put_a_local();
  UNLOCK(1); /* <- */
}

SCENARIO(memory_outlives_its_window) {
  MPI_Win other;
  int* memory = malloc(sizeof *memory);
  MPI_Win_create(memory, sizeof *memory, 1, MPI_INFO_NULL, WORLD, &other); /* <- */
  if (!wrong) MPI_Win_free(&other);
  free(memory); /* <- */
}

SCENARIO(memory_outlives_the_operations_on_it) {
  MPI_Win other;
  /* A window without operations may be looked at, and lose its memory. */
  int *unused = malloc(sizeof *unused), is_set;
  MPI_Win_create(unused, sizeof *unused, 1, MPI_INFO_NULL, WORLD, &other);
  MPI_Win_get_attr(other, MPI_WIN_BASE, &unused, &is_set);
  free(unused);
  MPI_Win_free(&other);
  int* memory = malloc(sizeof *memory);
  MPI_Win_create(memory, sizeof *memory, 1, MPI_INFO_NULL, WORLD, &other); /* <- */
  MPI_Win_fence(0, other);
  if (wrong) free(memory);
  MPI_Win_fence(0, other);
  MPI_Put(&one, 1, MPI_INT, !rank, 0, 1, MPI_INT, other); /* <- */
  MPI_Win_fence(0, other);
  if (!wrong) free(memory);
  MPI_Win_free(&other);
}

static void put_from(const int* values, int count) {
  MPI_Put(values, count, MPI_INT, 1, 0, count, MPI_INT, win); /* <- a_count_fits_its_variable */
}

SCENARIO(a_count_fits_its_variable) {
  int values[3] = {0};
  if (rank != 0) return;
  SHARE(1);
  put_from(values + 1, 2 + wrong);
  UNLOCK(1);
}

SCENARIO(a_window_fits_its_variable) {
  MPI_Win other;
  static int values[3];
  MPI_Win_create(values, sizeof values + wrong, 1, MPI_INFO_NULL, WORLD, &other); /* <- */
  MPI_Win_free(&other);
}

SCENARIO(a_one_sided_request_is_not_freed) {
  MPI_Request request;
  SHARE(rank);
  MPI_Rput(&one, 1, MPI_INT, rank, 0, 1, MPI_INT, win, &request);             /* <- */
  wrong ? MPI_Request_free(&request) : MPI_Wait(&request, MPI_STATUS_IGNORE); /* <- */
  UNLOCK(rank);
}

SCENARIO(a_target_type_names_each_element_once) {
  const int places[] = {0, !wrong}, values[] = {1, 1};
  MPI_Datatype both;
  MPI_Type_create_indexed_block(2, 1, places, MPI_INT, &both);
  MPI_Type_commit(&both);
  SHARE(rank);
  MPI_Accumulate(values, 2, MPI_INT, rank, 0, 1, both, MPI_SUM, win); /* <- */
  UNLOCK(rank);
}

SCENARIO(a_rank_is_not_negative) {
  MPI_Win_lock_all(0, win);
  PUT(&one, rank == 0 && !wrong ? MPI_PROC_NULL : rank - 1, 0); /* <- */
  MPI_Win_unlock_all(win);
}

SCENARIO(a_pending_send_keeps_its_buffer) {
  int value = 0;
  MPI_Request request;
  if (rank == 1) return (void)MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Isend(&value, 1, MPI_INT, 1, 0, WORLD, &request); /* <- */
  if (wrong) value = 1;                                 /* <- */
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void* lock_once(void* unused) {
  SHARE(0), UNLOCK(0); /* <- threads_take_turns */
  return unused;
}

SCENARIO(threads_take_turns) {
  pthread_t thread;
  if (rank != 0) return;
  pthread_create(&thread, NULL, lock_once, NULL);
  if (wrong) SHARE(1), UNLOCK(1); /* <- */
  pthread_join(thread, NULL);
}

SCENARIO(locks_are_taken_in_one_order) {
  const int first = wrong ? rank : 0;
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, first, 0, win);
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1 - first, 0, win); /* <- */
  UNLOCK(0);
  UNLOCK(1);
}

SCENARIO(a_polled_flag_is_raised) {
  int flag = 0;
  MPI_Win_lock_all(0, win);
  if (rank == 0 && !wrong) MPI_Accumulate(&one, 1, MPI_INT, 1, 0, 1, MPI_INT, MPI_SUM, win);
  for (int turns = 0; rank == 1 && !flag; turns++)
    MPI_Fetch_and_op(NULL, &flag, MPI_INT, 1, 0, MPI_NO_OP, win), MPI_Win_flush(1, win); /* <- */
  MPI_Win_unlock_all(win);
  MPI_Barrier(WORLD); /* <- */
}
