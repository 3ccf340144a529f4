/* A process can die while it holds a process-shared mutex. */
#include <assert.h>
#include <errno.h>
#include <pmi.h>
#include <pthread.h>
#include <stdatomic.h>

struct shared {
  pthread_mutex_t mutex;
  atomic_int debit, credit;
};

static void rank_main(struct shared* s, int rank, int size) {
  if (rank == 0) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
#ifndef NOT_ROBUST
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
#endif
    pthread_mutex_init(&s->mutex, &attributes);
  }
  if (PMI_Barrier() != PMI_SUCCESS) return;

  if (pthread_mutex_lock(&s->mutex) == EOWNERDEAD) {
#ifndef NO_REPAIR
    s->credit = s->debit;
#endif
    pthread_mutex_consistent(&s->mutex);
  }
  assert(s->debit == s->credit);
  s->debit++;
  s->credit++;
  pthread_mutex_unlock(&s->mutex);
}

#include "world.h"
