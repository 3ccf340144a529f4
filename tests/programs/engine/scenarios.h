/* One program, several scenarios. The including file defines `struct shared` and lists its scenarios in
 * SCENARIOS; argv[1] picks one, and every rank runs it over the same segment. */
#include <assert.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "../cases/job.h"

struct shared;

struct scenario {
  const char* name;
  void (*run)(struct shared* s, int rank);
};

#define SCENARIO(name) static void name(struct shared* s, int rank)
#define ENTRY(name) \
  { #name, name }
#define RELAXED(word) atomic_load_explicit(word, memory_order_relaxed)
#define SET(word, value) atomic_store_explicit(word, value, memory_order_relaxed)

static inline struct shared* attach(struct job job, size_t bytes) {
  struct shared* s = job_attach(job, bytes);
  if (job.rank == 0) shm_unlink(job.segment);
  if (!s) exit(1);
  return s;
}

#define SCENARIOS(...)                                                  \
  int main(int argc, char** argv) {                                     \
    static const struct scenario all[] = {__VA_ARGS__};                 \
    const struct job job = job_start();                                 \
    for (size_t i = 0; argc > 1 && i < sizeof all / sizeof *all; i++) { \
      if (strcmp(argv[1], all[i].name) != 0) continue;                  \
      all[i].run(attach(job, sizeof(struct shared)), job.rank);         \
      return PMI_Finalize();                                            \
    }                                                                   \
    return 2;                                                           \
  }
