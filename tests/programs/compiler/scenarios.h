/* Runs the two halves of one scenario on two ranks. The program's argument names it.
 *   NAME      nothing orders the halves
 *   ordered   every scenario in turn, with barriers between the halves
 *   apart     every scenario whose halves touch different memory, with nothing between the halves
 * A program defines `struct shared` and `SCENARIOS`, then includes this file. */
#include <assert.h>
#include <string.h>

#define DEFINE_HALVES(name, is_racy, first, second)                               \
  __attribute__((noinline)) static void name##_first(struct shared* s) { first; } \
  __attribute__((noinline)) static void name##_second(struct shared* s) { second; }
#define LIST_HALVES(name, is_racy, first, second) {#name, is_racy, name##_first, name##_second},

enum { APART, RACY };

SCENARIOS(DEFINE_HALVES)

static const struct scenario {
  const char* name;
  int is_racy;
  void (*first)(struct shared*);
  void (*second)(struct shared*);
} scenarios[] = {SCENARIOS(LIST_HALVES)};

#include "../cases/job.h"

int main(int argc, char** argv) {
  assert(argc == 2);
  const struct job job = job_start();
  struct shared* world = (struct shared*)job_attach(job, sizeof(struct shared));
  if (job.rank == 0) shm_unlink(job.segment);
  if (!world) return 1;

  const int ordered = strcmp(argv[1], "ordered") == 0;
  const int apart = strcmp(argv[1], "apart") == 0;
  int count = 0;
  for (size_t index = 0; index < sizeof scenarios / sizeof *scenarios; index++) {
    const struct scenario* each = &scenarios[index];
    if (!ordered && !(apart && !each->is_racy) && strcmp(argv[1], each->name) != 0) continue;
    count++;
    if (job.rank == 0) each->first(world);
    if (ordered) PMI_Barrier();
    if (job.rank == 1) each->second(world);
    PMI_Barrier();
  }
  assert(count > 0);
  return PMI_Finalize();
}
