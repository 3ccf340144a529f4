/* What completes an operation, what orders ranks and threads, and which accesses conflict. */
#include <pthread.h>
#include <stdatomic.h>

#include "scenarios.h"

/* ---- Completion */

SCENARIO(flush_local_frees_only_the_buffer) {
  int value = 1, seen;
  if (rank != 0) return;
  SHARE(1);
  PUT(&value, 1, 0); /* <- */
  wrong ? MPI_Win_flush_local(1, win) : MPI_Win_flush(1, win);
  value = 2;
  GET(&seen, 1, 0); /* <- */
  UNLOCK(1);
}

SCENARIO(flush_names_its_target) {
  int seen = 1;
  if (rank != 0) return;
  MPI_Win_lock_all(0, win);
  GET(&seen, 1, 0); /* <- */
  MPI_Win_flush(wrong ? 0 : 1, win);
  assert(seen == 0); /* <- */
  MPI_Win_unlock_all(win);
}

SCENARIO(a_request_completes_its_own_operation) {
  int seen[2], done = 0;
  MPI_Request requests[2];
  if (rank != 0) return;
  SHARE(1);
  MPI_Rget(&seen[0], 1, MPI_INT, 1, 0, 1, MPI_INT, win, &requests[0]);
  MPI_Rget(&seen[1], 1, MPI_INT, 1, 0, 1, MPI_INT, win, &requests[1]); /* <- */
  while (!done) MPI_Test(&requests[0], &done, MPI_STATUS_IGNORE);
  assert(seen[wrong] == 0); /* <- */
  MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
  UNLOCK(1);
}

SCENARIO(a_fence_completes_only_at_the_target) {
  int seen;
  MPI_Win_fence(0, win);
  if (rank == 0) PUT(&one, 1, 0); /* <- */
  MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
  if (!wrong) MPI_Barrier(WORLD);
  if (rank == 2) SHARE(1), GET(&seen, 1, 0), UNLOCK(1); /* <- */
}

SCENARIO(a_test_that_fails_completes_nothing) {
  int done = 0;
  if (rank == 0) {
    MPI_Win_start(group_of(1), 0, win);
    PUT(&one, 1, 0); /* <- */
    MPI_Win_complete(win);
    return;
  }
  MPI_Win_post(group_of(0), 0, win);
  MPI_Win_test(win, &done);
  if (wrong) assert(cells[0] >= 0); /* <- */
  while (!done) MPI_Win_test(win, &done);
  assert(cells[0] == 1);
}

SCENARIO(freeing_a_buffer_writes_it) {
  if (rank != 0) return;
  int* buffer = calloc(1, sizeof *buffer);
  SHARE(1);
  PUT(buffer, 1, 0); /* <- */
  if (!wrong) MPI_Win_flush_local(1, win);
  free(buffer); /* <- */
  UNLOCK(1);
}

SCENARIO(a_fence_frees_buffers_for_the_next_epoch) {
  MPI_Win_fence(0, win);
  if (rank == 0) GET(&cells[1], 1, 0); /* <- */
  if (!wrong) MPI_Win_fence(0, win);
  if (rank == 1) PUT(&one, 0, 1); /* <- */
  MPI_Win_fence(0, win);
}

SCENARIO(a_receive_frees_the_senders_buffer) {
  int seen;
  if (rank == 0) MPI_Send(cells, 1, MPI_INT, 1, 0, WORLD); /* <- */
  if (rank == 1 && wrong) DELIVER(0);                      /* <- */
  if (rank == 1) MPI_Recv(&seen, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE), DELIVER(0);
  MPI_Allreduce(&cells[1], &seen, 1, MPI_INT, MPI_SUM, WORLD);
  if (rank == 1) SHARE(0), PUT(&one, 0, 1), UNLOCK(0);
}

/* ---- Ordering */

SCENARIO(an_opening_fence_is_no_barrier) {
  int seen;
  if (rank == 0) DELIVER(1); /* <- */
  MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
  if (!wrong) MPI_Win_fence(0, win);
  if (rank == 1) memcpy(&seen, cells, sizeof seen); /* <- */
}

SCENARIO(a_broadcast_orders_only_from_its_root) {
  int token = 0;
  if (rank == 0) DELIVER(1); /* <- */
  MPI_Bcast(&token, 1, MPI_INT, wrong, WORLD);
  if (rank == 1) assert(cells[0] == 1); /* <- */
}

SCENARIO(a_reduction_orders_only_to_its_root) {
  int sum;
  if (rank == 0) DELIVER(1); /* <- */
  MPI_Reduce(&one, &sum, 1, MPI_INT, MPI_SUM, !wrong, WORLD);
  if (rank == 1) assert(cells[0] == 1); /* <- */
}

SCENARIO(a_barrier_orders_only_its_members) {
  MPI_Comm half;
  MPI_Comm_split(WORLD, rank == (wrong ? 0 : 2), -rank, &half);
  if (rank == 0) DELIVER(1); /* <- */
  MPI_Barrier(half);
  if (rank == 1) assert(cells[0] >= 0); /* <- */
  MPI_Comm_free(&half);
}

SCENARIO(any_source_may_be_the_wrong_one) {
  if (rank == 0) DELIVER(1); /* <- */
  if (rank != 1) return (void)SEND(1, 0);
  RECEIVE(MPI_ANY_SOURCE, MPI_ANY_TAG);
  if (wrong) assert(cells[0] >= 0); /* <- */
  RECEIVE(MPI_ANY_SOURCE, 0);
  assert(cells[0] == 1);
}

SCENARIO(receives_match_in_the_order_of_posting) {
  MPI_Request requests[2];
  if (rank == 0) {
    SEND(1, 0);
    DELIVER(1); /* <- */
    SEND(1, 0);
    return;
  }
  for (int i = 0; i < 2; i++) MPI_Irecv(NULL, 0, MPI_INT, 0, MPI_ANY_TAG, WORLD, &requests[i]);
  MPI_Wait(&requests[!wrong], MPI_STATUS_IGNORE);
  assert(cells[0] >= 0); /* <- */
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

SCENARIO(a_pending_wildcard_takes_the_first_message) {
  MPI_Request requests[2];
  if (rank == 0) {
    SEND(1, 0);
    DELIVER(1); /* <- */
    SEND(1, 0);
    return;
  }
  MPI_Irecv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &requests[0]);
  MPI_Irecv(NULL, 0, MPI_INT, 0, 0, WORLD, &requests[1]);
  MPI_Wait(&requests[!wrong], MPI_STATUS_IGNORE);
  assert(cells[0] >= 0); /* <- */
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

SCENARIO(only_a_synchronous_send_follows_its_receive) {
  if (rank == 0) {
    DELIVER(1); /* <- */
    RECEIVE(1, 0);
    return;
  }
  (wrong ? MPI_Send : MPI_Ssend)(NULL, 0, MPI_INT, 0, 0, WORLD);
  assert(cells[0] >= 0); /* <- */
}

SCENARIO(shared_locks_do_not_order_each_other) {
  int seen;
  MPI_Win_lock(rank == 0 && !wrong ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 1, 0, win);
  if (rank == 0) PUT(&one, 1, 0);  /* <- */
  if (rank == 1) GET(&seen, 1, 0); /* <- */
  UNLOCK(1);
}

SCENARIO(a_flag_orders_what_was_flushed) {
  int flag = 0;
  MPI_Win_lock_all(0, win);
  if (rank == 0) {
    PUT(&one, 1, 0); /* <- */
    if (!wrong) MPI_Win_flush(1, win);
    MPI_Accumulate(&one, 1, MPI_INT, 1, 1, 1, MPI_INT, MPI_REPLACE, win);
  } else {
    while (!flag) MPI_Fetch_and_op(NULL, &flag, MPI_INT, 1, 1, MPI_NO_OP, win), MPI_Win_flush(1, win);
    cells[1] = cells[0]; /* <- */
  }
  MPI_Win_unlock_all(win);
}

SCENARIO(a_lock_built_on_compare_and_swap) {
  static int words[2];
  const int free = 0;
  int holder = 1, value;
  MPI_Win_free(&win);
  MPI_Win_create(words, sizeof words, sizeof *words, MPI_INFO_NULL, WORLD, &win);
  MPI_Win_lock_all(0, win);
  while (holder != free)
    MPI_Compare_and_swap(&one, &free, &holder, MPI_INT, 0, 0, win), MPI_Win_flush(0, win);
  GET(&value, 0, 1); /* <- */
  MPI_Win_flush(0, win);
  value++;
  PUT(&value, 0, 1); /* <- */
  if (!wrong) MPI_Win_flush(0, win);
  MPI_Accumulate(&free, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_REPLACE, win);
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
  assert(rank != 0 || words[1] == 2);
}

static void* check_first_cell(void* unused) {
  assert(cells[0] >= 0); /* <- a_thread_inherits_what_its_parent_knows */
  return unused;
}

SCENARIO(a_thread_inherits_what_its_parent_knows) {
  pthread_t thread;
  if (rank == 0) DELIVER(1); /* <- */
  if (!wrong) MPI_Barrier(WORLD);
  if (rank == 1) pthread_create(&thread, NULL, check_first_cell, NULL);
  if (wrong) MPI_Barrier(WORLD);
  if (rank == 1) pthread_join(thread, NULL);
}

static void* fill(void* buffer) {
  *(int*)buffer = 1; /* <- a_buffer_is_filled_by_another_thread */
  return NULL;
}

SCENARIO(a_buffer_is_filled_by_another_thread) {
  int value;
  pthread_t thread;
  if (rank != 0) return;
  pthread_create(&thread, NULL, fill, &value);
  if (!wrong) pthread_join(thread, NULL);
  SHARE(1), PUT(&value, 1, 0), UNLOCK(1); /* <- */
  if (wrong) pthread_join(thread, NULL);
}

/* ---- Memory */

SCENARIO(atomics_order_a_shared_window) {
  MPI_Aint size;
  int unit;
  MPI_Win_free(&win);
  MPI_Win_allocate_shared(rank == 0 ? 2 * sizeof *cells : 0, 1, MPI_INFO_NULL, WORLD, &cells, &win);
  MPI_Win_shared_query(win, 0, &size, &unit, &cells);
  atomic_int* flag = (atomic_int*)&cells[1];
  if (rank == 0) cells[0] = 1; /* <- */
  if (rank == 0) atomic_store(flag, 1);
  while (!wrong && !atomic_load(flag)) continue;
  if (rank == 1) assert(cells[0] >= 0); /* <- */
}

SCENARIO(gaps_of_a_type_do_not_conflict) {
  const int values[4] = {0};
  MPI_Datatype even;
  MPI_Type_vector(4, 1, 2, MPI_INT, &even);
  MPI_Type_commit(&even);
  MPI_Win_fence(0, win);
  if (rank == 0) MPI_Put(values, 4, MPI_INT, 1, 0, 1, even, win); /* <- */
  MPI_Type_free(&even);
  if (rank == 1) cells[wrong ? 6 : 5] = 1; /* <- */
  MPI_Win_fence(0, win);
}

SCENARIO(two_windows_over_the_same_memory) {
  MPI_Win other;
  MPI_Win_create(cells, CELLS * sizeof *cells, sizeof *cells, MPI_INFO_NULL, WORLD, &other);
  MPI_Win chosen = rank == 0 && wrong ? win : other;
  MPI_Win_lock_all(0, chosen);
  if (rank == 0) MPI_Accumulate(&one, 1, MPI_INT, 1, 0, 1, MPI_INT, MPI_SUM, chosen); /* <- */
  if (rank == 1) MPI_Accumulate(&one, 1, MPI_INT, 1, 0, 1, MPI_INT, MPI_SUM, chosen); /* <- */
  MPI_Win_unlock_all(chosen);
  MPI_Win_free(&other);
}

SCENARIO(only_one_origin_may_mix_operators) {
  MPI_Win_fence(0, win);
  if (rank == 0) MPI_Accumulate(&one, 1, MPI_INT, 1, 0, 1, MPI_INT, MPI_SUM, win);     /* <- */
  if (rank == wrong) MPI_Accumulate(&one, 1, MPI_INT, 1, 0, 1, MPI_INT, MPI_MAX, win); /* <- */
  MPI_Win_fence(0, win);
}

SCENARIO(a_message_reads_its_buffer) {
  int seen;
  MPI_Win_fence(0, win);
  if (rank == 0) PUT(&one, 1, 0); /* <- */
  if (rank == 0) MPI_Recv(&seen, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
  if (rank == 1) MPI_Send(&cells[!wrong], 1, MPI_INT, 0, 0, WORLD); /* <- */
  MPI_Win_fence(0, win);
}

SCENARIO(attached_memory_is_watched) {
  int words[2] = {0};
  MPI_Aint address;
  MPI_Win_free(&win);
  MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
  MPI_Win_attach(win, words, sizeof words);
  MPI_Get_address(&words[1], &address);
  MPI_Bcast(&address, 1, MPI_AINT, 1, WORLD);
  if (rank == 0) SHARE(1), PUT(&one, 1, address), UNLOCK(1); /* <- */
  if (rank == 1) words[wrong] = 2;                           /* <- */
  MPI_Barrier(WORLD);
  MPI_Win_detach(win, words);
}

/* ---- Under --strict-rma */

SCENARIO(strictly_a_load_needs_a_sync) {
  MPI_Win_lock_all(0, win);
  MPI_Win_sync(win);
  MPI_Barrier(WORLD);
  if (rank == 0) PUT(&one, 1, 2), MPI_Win_flush(1, win); /* <- */
  MPI_Barrier(WORLD);
  if (!wrong) MPI_Win_sync(win);
  if (rank == 1) assert(cells[2] == 1); /* <- */
  MPI_Win_unlock_all(win);
}

SCENARIO(strictly_a_store_needs_a_sync) {
  int seen;
  MPI_Win_lock_all(0, win);
  if (rank == 1) cells[0] = 1; /* <- */
  if (!wrong) MPI_Win_sync(win);
  MPI_Barrier(WORLD);
  if (rank == 0) GET(&seen, 1, 0); /* <- */
  MPI_Win_unlock_all(win);
}
