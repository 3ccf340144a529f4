/* One program, several scenarios. The including file defines `struct shared` and lists its scenarios in
 * SCENARIOS; argv[1] picks one, and every rank runs it over the same segment. */
#include <assert.h>
#include <fcntl.h>
#include <pmi.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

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

static inline struct shared* attach(int rank, size_t bytes) {
  char name[300] = "/scenario-";
  PMI_KVS_Get_my_name(name + strlen(name), 256);
  int fd = rank == 0 ? shm_open(name, O_CREAT | O_EXCL | O_RDWR, 0600) : -1;
  if (rank == 0 && ftruncate(fd, (off_t)bytes) != 0) exit(1);
  if (PMI_Barrier() != PMI_SUCCESS) exit(1);
  if (rank != 0) fd = shm_open(name, O_RDWR, 0);
  struct shared* s = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  const int all_attached = PMI_Barrier() == PMI_SUCCESS;
  if (rank == 0) shm_unlink(name);
  if (s == MAP_FAILED || !all_attached) exit(1);
  return s;
}

#define SCENARIOS(...)                                                  \
  int main(int argc, char** argv) {                                     \
    static const struct scenario all[] = {__VA_ARGS__};                 \
    int spawned, rank;                                                  \
    PMI_Init(&spawned);                                                 \
    PMI_Get_rank(&rank);                                                \
    for (size_t i = 0; argc > 1 && i < sizeof all / sizeof *all; i++) { \
      if (strcmp(argv[1], all[i].name) != 0) continue;                  \
      all[i].run(attach(rank, sizeof(struct shared)), rank);            \
      return PMI_Finalize();                                            \
    }                                                                   \
    return 2;                                                           \
  }
