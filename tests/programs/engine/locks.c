/* Loops that poll under a lock. Rank 0 waits for rank 1, which needs the same lock. */
#include <pthread.h>

#include "scenarios.h"

struct shared {
  pthread_mutex_t mutex[2];
  atomic_int word, flag[2];
  int ready;
};

static void take_word(struct shared* s) {
  while (atomic_exchange(&s->word, 1)) continue;
}

static void share_mutexes(struct shared* s, int rank) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutex_init(&s->mutex[rank], &attributes);
  PMI_Barrier();
}

/* The loop is entered with the lock held, so its unlock is the first call to come round. */
SCENARIO(mutex_held_at_loop_head) {
  share_mutexes(s, rank);
  pthread_mutex_lock(&s->mutex[0]);
  if (rank == 1) s->ready = 1;
  while (!s->ready) {
    pthread_mutex_unlock(&s->mutex[0]);
    pthread_mutex_lock(&s->mutex[0]);
  }
  pthread_mutex_unlock(&s->mutex[0]);
}

SCENARIO(nested_mutexes) {
  share_mutexes(s, rank);
  pthread_mutex_lock(&s->mutex[0]);
  if (rank == 1) s->ready = 1;
  while (!s->ready) {
    pthread_mutex_lock(&s->mutex[1]);
    pthread_mutex_unlock(&s->mutex[1]);
    pthread_mutex_unlock(&s->mutex[0]);
    pthread_mutex_lock(&s->mutex[0]);
  }
  pthread_mutex_unlock(&s->mutex[0]);
}

SCENARIO(spin_lock_held_at_loop_head) {
  take_word(s);
  if (rank == 1) s->ready = 1;
  while (!s->ready && !RELAXED(&s->flag[0])) {
    s->word = 0;
    take_word(s);
  }
  s->word = 0;
}

/* Every call that reads comes while the rank's own flag is up. */
SCENARIO(flag_up_at_every_load) {
  if (rank == 1) {
    while (s->flag[0]) continue;
    s->word = 1;
    return;
  }
  for (int done = 0; !done; s->flag[0] = 0) {
    s->flag[0] = 1;
    done = s->word;
  }
}

static int depth;

static void poll_with_a_global(struct shared* s, int rank, int sets) {
  for (int done = 0; !done;) {
    take_word(s);
    depth++;
    if (rank == 1) s->ready = sets;
    done = s->ready || rank == 1;
    depth--;
    s->word = 0;
  }
}

SCENARIO(global_is_restored) { poll_with_a_global(s, rank, 1); }
SCENARIO(global_is_restored_in_vain) { poll_with_a_global(s, rank, 0); }

SCENARIO(deadline_in_the_past) {
  pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
  share_mutexes(s, rank);
  pthread_mutex_lock(&s->mutex[0]);
  if (rank == 1) s->ready = 1;
  while (!s->ready) pthread_cond_timedwait(&condition, &s->mutex[0], &(struct timespec){0, 0});
  pthread_mutex_unlock(&s->mutex[0]);
}

/* No wait, although the global is always put back. */
SCENARIO(balanced_work) {
  for (int turn = 0; turn < 40; turn++) {
    take_word(s);
    if (rank == 1) assert(!s->ready);
    depth++;
    s->word = 0;
    depth--;
    if (rank == 1) return;
  }
  take_word(s);
  s->ready = 1;
  s->word = 0;
}

SCENARIOS(ENTRY(deadline_in_the_past), ENTRY(balanced_work), ENTRY(mutex_held_at_loop_head),
          ENTRY(nested_mutexes), ENTRY(spin_lock_held_at_loop_head), ENTRY(flag_up_at_every_load),
          ENTRY(global_is_restored), ENTRY(global_is_restored_in_vain))
