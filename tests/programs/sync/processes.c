/* Synchronisation between ranks. With the second argument `private`, no object is process-shared. */
#include "common.h"

#include <pmi.h>

static struct shared {
  pthread_mutex_t mutex, robust_mutex;
  pthread_cond_t condition;
  pthread_rwlock_t rwlock;
  pthread_barrier_t barrier;
  sem_t semaphore;
  atomic_int word;
  int data, slots[8];
} * world;

static int rank, size, is_shared;
static char name[300];

static void initialise(void) {
  init_mutex(&world->mutex, PTHREAD_MUTEX_NORMAL, is_shared, PTHREAD_MUTEX_STALLED);
  init_mutex(&world->robust_mutex, PTHREAD_MUTEX_NORMAL, is_shared, PTHREAD_MUTEX_ROBUST);
  init_condition(&world->condition, is_shared, CLOCK_REALTIME);
  sem_init(&world->semaphore, is_shared, 0);
  pthread_rwlockattr_t rwlock;
  pthread_rwlockattr_init(&rwlock);
  pthread_rwlockattr_setpshared(&rwlock, is_shared);
  pthread_rwlock_init(&world->rwlock, &rwlock);
  pthread_barrierattr_t barrier;
  pthread_barrierattr_init(&barrier);
  pthread_barrierattr_setpshared(&barrier, is_shared);
  pthread_barrier_init(&world->barrier, &barrier, size);
}

static void meet(void) {
  if (PMI_Barrier() != PMI_SUCCESS) exit(1);
}

static void attach(void) {
  int spawned;
  PMI_Init(&spawned);
  PMI_Get_rank(&rank);
  PMI_Get_size(&size);
  name[0] = '/';
  PMI_KVS_Get_my_name(name + 1, sizeof name - 1);
  if (rank != 0) meet();
  int fd = shm_open(name, rank == 0 ? O_CREAT | O_RDWR : O_RDWR, 0600);
  if (rank == 0) assert(ftruncate(fd, sizeof *world) == 0);
  world = mmap(NULL, sizeof *world, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (rank == 0) initialise(), meet();
  meet();
  if (rank == 0) shm_unlink(name);
}

static void* add(void* unused) {
  pthread_mutex_lock(&world->mutex);
  world->data++;
  pthread_mutex_unlock(&world->mutex);
  return NULL;
}

static void condition(void) {
  if (rank == 0) {
    add(NULL);
    pthread_cond_broadcast(&world->condition);
    return;
  }
  pthread_mutex_lock(&world->mutex);
  while (!world->data) pthread_cond_wait(&world->condition, &world->mutex);
  pthread_mutex_unlock(&world->mutex);
}

static void rwlock(void) {
  rank == 0 ? pthread_rwlock_wrlock(&world->rwlock) : pthread_rwlock_rdlock(&world->rwlock);
  rank == 0 ? world->data++ : (world->slots[rank] = world->data);
  pthread_rwlock_unlock(&world->rwlock);
}

static void barrier(void) {
  world->slots[rank] = 1;
  pthread_barrier_wait(&world->barrier);
  assert(world->slots[(rank + 1) % size]);
}

static void hand_over(sem_t* semaphore) {
  if (rank != 0) sem_wait(semaphore);
  world->data++;
  sem_post(semaphore);
}

static void named_semaphore(int unlinks) {
  sem_t* semaphore = sem_open(name, O_CREAT, 0600, 0);
  hand_over(semaphore);
  sem_close(semaphore);
  meet();
  if (rank == 0 && unlinks) assert(sem_unlink(name) == 0);
}

static void bell(void) {
  const int scope = is_shared ? 0 : FUTEX_PRIVATE_FLAG;
  if (rank == 0) {
    world->word = 1;
    futex(&world->word, FUTEX_WAKE | scope, INT_MAX, NULL, 0);
  }
  while (!world->word) futex(&world->word, FUTEX_WAIT | scope, 0, NULL, 0);
}

static void repair(int error) {
  if (error == EOWNERDEAD) pthread_mutex_consistent(&world->robust_mutex);
}

/* The mutex is robust and every wait has a time-out, so only a wedged broadcast can hang. */
static void announce(int times) {
  const struct timespec deadline = in_ms(CLOCK_REALTIME, 1000);
  if (rank == 0) {
    while (times--) pthread_cond_broadcast(&world->condition);
    return;
  }
  repair(pthread_mutex_lock(&world->robust_mutex));
  repair(pthread_cond_timedwait(&world->condition, &world->robust_mutex, &deadline));
  pthread_mutex_unlock(&world->robust_mutex);
}

int main(int argc, char** argv) {
  is_shared = argc < 3 || strcmp(argv[2], "private") != 0;
  attach();
  SCENARIO("mutex", add(NULL));
  SCENARIO("threads", together(add, add, NULL));
  SCENARIO("condition", condition());
  SCENARIO("rwlock", rwlock());
  SCENARIO("barrier", barrier());
  SCENARIO("semaphore", hand_over(&world->semaphore));
  SCENARIO("named", named_semaphore(1));
  SCENARIO("named-and-left", named_semaphore(0));
  SCENARIO("futex", bell());
  SCENARIO("announce-once", announce(1));
  SCENARIO("announce-twice", announce(2));
  abort();
}
