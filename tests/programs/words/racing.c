/* Plain accesses that race, for `--memory-model x86` and for suppressions. */
#include <pthread.h>
#include <stdint.h>

#include "../engine/scenarios.h"

#define COMPILER_BARRIER() __asm__ volatile("" ::: "memory")

struct record {
  int fields[6];
};

struct shared {
  int flag[2], seen[2], count;
  unsigned first_bit : 1, second_bit : 1;
  atomic_int sequence;
  struct record record, other;
};

static void join(void) { assert(PMI_Barrier() == PMI_SUCCESS); }

static void wait_for(const int* flag) {
  while (*flag == 0) COMPILER_BARRIER();
}

SCENARIO(polled_flag) { rank == 0 ? (void)(s->flag[0] = 1) : wait_for(&s->flag[0]); }

SCENARIO(missed_pulse) {
  if (rank == 1) return wait_for(&s->flag[0]);
  s->flag[0] = 1;
  COMPILER_BARRIER();
  s->flag[0] = 0;
}

static void store_buffering(struct shared* s, int rank, int fences) {
  s->flag[rank] = 1;
  fences ? atomic_thread_fence(memory_order_seq_cst) : atomic_signal_fence(memory_order_seq_cst);
  s->seen[rank] = s->flag[!rank];
  join();
  assert(s->seen[0] || s->seen[1]);
}

SCENARIO(unfenced) { store_buffering(s, rank, 0); }
SCENARIO(fenced) { store_buffering(s, rank, 1); }

SCENARIO(lost_update) {
  ++s->count;
  join();
  assert(s->count == 2);
}

SCENARIO(lost_bit) {
  if (rank == 0) s->first_bit = 1;
  if (rank == 1) s->second_bit = 1;
  join();
  assert(s->first_bit && s->second_bit);
}

static void seqlock(struct shared* s, int rank, void (*copy)(struct record*, const struct record*),
                    int rechecks) {
  struct record record = {{1, 1, 1, 1, 1, 1}};
  if (rank == 0) {
    atomic_fetch_add(&s->sequence, 1);
    atomic_thread_fence(memory_order_release);
    copy(&s->record, &record);
    atomic_fetch_add(&s->sequence, 1);
    return;
  }
  const int before = atomic_load(&s->sequence);
  copy(&record, &s->record);
  atomic_thread_fence(memory_order_acquire);
  if (before == 1 || (rechecks && atomic_load(&s->sequence) != before)) return;
  assert(record.fields[0] == record.fields[5]);
}

static __attribute__((noinline)) void by_call(struct record* to, const struct record* from) {
  memcpy(to, from, sizeof *to);
}
static __attribute__((noinline)) void by_assignment(struct record* to, const struct record* from) {
  *to = *from;
}

SCENARIO(copied_by_call) { seqlock(s, rank, by_call, 1); }
SCENARIO(torn_by_call) { seqlock(s, rank, by_call, 0); }
SCENARIO(copied_by_assignment) { seqlock(s, rank, by_assignment, 1); }
SCENARIO(torn_by_assignment) { seqlock(s, rank, by_assignment, 0); }

/* Both ends of one copy race. What is read from the copy was in the original. */
static void relay(struct shared* s, int rank, int forbidden) {
  if (rank == 0) s->record.fields[0] = 1;
  if (rank == 1) by_assignment(&s->other, &s->record);
  if (rank != 2 || s->other.fields[0] == 0) return;
  COMPILER_BARRIER();
  assert(s->record.fields[0] != forbidden);
}

SCENARIO(relayed) { relay(s, rank, 0); }
SCENARIO(relay_arrives) { relay(s, rank, 1); }

/* Under `--faults crash`: a copy that races can still be cut short. */
SCENARIO(torn_by_crash) {
  if (rank == 0) by_call(&s->record, &(struct record){{1, 1, 1, 1, 1, 1}});
  if (rank == 1) s->seen[0] = s->record.fields[0];
  PMI_Barrier();
  assert(s->record.fields[0] == s->record.fields[5]);
}

static void* set_flag(void* flag) {
  *(int*)flag = 1;
  return NULL;
}

SCENARIO(flag_on_stack) {
  int flag = 0;
  pthread_t thread;
  pthread_create(&thread, NULL, set_flag, &flag);
  wait_for(&flag);
  pthread_join(thread, NULL);
}

static void* peek_at(void* word) { return *(int*)word < 0 ? word : NULL; }

/* A call makes events before it stores its result. */
SCENARIO(result_of_call) {
  static int ends[2];
  pthread_t thread;
  pthread_create(&thread, NULL, peek_at, ends);
  assert(pipe(ends) == 0 && ends[0] > 2);
  pthread_join(thread, NULL);
}

static void free_after(int waits) {
  int* flag = calloc(1, sizeof *flag);
  pthread_t thread;
  pthread_create(&thread, NULL, set_flag, flag);
  if (waits) wait_for(flag);
  free(flag);
  pthread_join(thread, NULL);
}

SCENARIO(freed_in_time) { free_after(1); }
SCENARIO(freed_early) { free_after(0); }

SCENARIOS(ENTRY(polled_flag), ENTRY(missed_pulse), ENTRY(unfenced), ENTRY(fenced), ENTRY(lost_update),
          ENTRY(lost_bit), ENTRY(copied_by_call), ENTRY(torn_by_call), ENTRY(copied_by_assignment),
          ENTRY(torn_by_assignment), ENTRY(relayed), ENTRY(relay_arrives), ENTRY(torn_by_crash),
          ENTRY(result_of_call), ENTRY(flag_on_stack), ENTRY(freed_in_time), ENTRY(freed_early))
