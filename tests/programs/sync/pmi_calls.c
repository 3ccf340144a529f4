/* The simulated PMI answers as the real client and launcher do. */
#include "common.h"

#include <pmi.h>

static int rank, size;
static char store[256];

static void join(void) {
  int spawned = -1, initialized = -1;
  assert(PMI_Get_rank(&rank) == PMI_ERR_INIT && PMI_Barrier() == PMI_ERR_INIT);
  assert(PMI_Initialized(&initialized) == PMI_SUCCESS && !initialized);
  assert(PMI_Init(&spawned) == PMI_SUCCESS && !spawned);
  assert(PMI_Get_rank(&rank) == PMI_SUCCESS && PMI_Get_size(&size) == PMI_SUCCESS);
  assert(PMI_KVS_Get_my_name(store, 1) == PMI_ERR_INVALID_LENGTH);
  assert(PMI_KVS_Get_my_name(store, sizeof store) == PMI_SUCCESS);
}

static void exchange(int waits) {
  char key[16], value[64];
  snprintf(key, sizeof key, "rank-%d", rank);
  assert(PMI_KVS_Put("another", key, "") == PMI_ERR_INVALID_KVS);
  assert(PMI_KVS_Put(store, "a=b", "") == PMI_ERR_INVALID_KEY);
  assert(PMI_KVS_Put(store, key, "a b") == PMI_ERR_INVALID_VAL);
  assert(PMI_KVS_Put(store, key, key) == PMI_SUCCESS && PMI_KVS_Commit(store) == PMI_SUCCESS);
  if (waits) assert(PMI_Barrier() == PMI_SUCCESS);
  snprintf(key, sizeof key, "rank-%d", (rank + 1) % size);
  assert(PMI_KVS_Get(store, key, value, sizeof value) == PMI_SUCCESS && strcmp(key, value) == 0);
  assert(PMI_KVS_Get(store, key, value, strlen(key)) == PMI_ERR_INVALID_LENGTH);
  assert(PMI_KVS_Get(store, "absent", value, sizeof value) == PMI_FAIL);
  assert(PMI_KVS_Get(store, "PMI_process_mapping", value, sizeof value) == PMI_SUCCESS);
  assert(strncmp(value, "(vector,(0,1,", 13) == 0);
  assert(PMI_Barrier() == PMI_SUCCESS && PMI_Finalize() == PMI_SUCCESS && PMI_Finalize() == PMI_ERR_INIT);
}

static void clique(int nodes) {
  int count, ranks[8], found = 0;
  assert(PMI_Get_clique_size(&count) == PMI_SUCCESS && count == size / nodes);
  assert(PMI_Get_clique_ranks(ranks, count - 1) == PMI_ERR_INVALID_LENGTH);
  assert(PMI_Get_clique_ranks(ranks, count) == PMI_SUCCESS);
  for (int index = 0; index < count; index++) found += ranks[index] == rank;
  assert(found == 1);
}

static void desert(int deserter) {
  assert(PMI_Barrier() == PMI_SUCCESS);
  if (rank != deserter) assert(PMI_Barrier() == PMI_FAIL && PMI_Barrier() == PMI_FAIL);
}

static void meet_twice(void) {
  if (PMI_Barrier() != PMI_SUCCESS) assert(PMI_Barrier() == PMI_FAIL);
  PMI_Barrier();
}

int main(int argc, char** argv) {
  join();
  SCENARIO("exchange", exchange(1));
  SCENARIO("exchange-early", exchange(0));
  SCENARIO("clique", clique(atoi(argv[2])));
  SCENARIO("desert", desert(atoi(argv[2])));
  SCENARIO("meet-twice", meet_twice());
  SCENARIO("abort", PMI_Abort(3, "no way on"));
  abort();
}
