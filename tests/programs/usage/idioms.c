/* Correct programs that look like misuse. They pass on real Linux too. */
#include "../sync/common.h"

#include <signal.h>
#include <sys/eventfd.h>
#include <sys/wait.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t* condition;
static pthread_barrier_t* barrier;
static sem_t* semaphore;
static int ends[2], is_ready;

static void reap(pid_t child, int wanted) {
  int status;
  assert(waitpid(child, &status, 0) == child && status == wanted);
}

static void* await_ready(void* unused) {
  pthread_mutex_lock(&mutex);
  while (!is_ready) pthread_cond_wait(condition, &mutex);
  pthread_mutex_unlock(&mutex);
  return unused;
}

static void* broadcast_and_destroy(void* unused) {
  pthread_mutex_lock(&mutex);
  is_ready = 1;
  pthread_cond_broadcast(condition);
  assert(pthread_cond_destroy(condition) == 0);
  free(condition);
  pthread_mutex_unlock(&mutex);
  return unused;
}

static void destroy_after_broadcast(void) {
  pthread_cond_init(condition = malloc(sizeof *condition), NULL);
  together(await_ready, await_ready, broadcast_and_destroy);
}

static void* meet(void* index) {
  pthread_barrier_wait(barrier);
  if (index == NULL) assert(pthread_barrier_destroy(barrier) == 0), free(barrier);
  return NULL;
}

static void destroy_after_barrier(void) {
  pthread_barrier_init(barrier = malloc(sizeof *barrier), NULL, 3);
  together(meet, meet, meet);
}

static void* post(void* unused) { return sem_post(semaphore), unused; }
static void* wait_and_destroy(void* unused) {
  return sem_wait(semaphore), sem_destroy(semaphore), free(semaphore), unused;
}

static void destroy_after_post(void) {
  sem_init(semaphore = malloc(sizeof *semaphore), 0, 0);
  together(wait_and_destroy, post, NULL);
}

static void* drop_reference(void* unused) {
  static int references = 2;
  pthread_mutex_lock(&mutex);
  const int is_last = --references == 0;
  pthread_mutex_unlock(&mutex);
  if (is_last) assert(pthread_mutex_destroy(&mutex) == 0);
  return unused;
}

static void take_all(void) { pthread_mutex_lock(&mutex), pthread_rwlock_rdlock(&rwlock); }
static void give_all(void) {
  assert(pthread_mutex_unlock(&mutex) == 0 && pthread_rwlock_unlock(&rwlock) == 0);
}
static void renew_all(void) {
  pthread_mutex_destroy(&mutex);
  assert(pthread_mutex_init(&mutex, NULL) == 0 && pthread_rwlock_init(&rwlock, NULL) == 0);
}

static void fork_with(void (*in_child)(void)) {
  pthread_atfork(take_all, give_all, in_child);
  const pid_t child = fork();
  take_all();
  give_all();
  if (child == 0) _exit(0);
  reap(child, 0);
}

static void renew_after_death(void) {
  pthread_mutex_t* shared =
      mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  init_mutex(shared, PTHREAD_MUTEX_DEFAULT, PTHREAD_PROCESS_SHARED, PTHREAD_MUTEX_STALLED);
  const pid_t child = fork();
  if (child == 0) pthread_mutex_lock(shared), raise(SIGKILL);
  reap(child, SIGKILL);
  assert(pthread_mutex_destroy(shared) == EBUSY);
  init_mutex(shared, PTHREAD_MUTEX_DEFAULT, PTHREAD_PROCESS_SHARED, PTHREAD_MUTEX_STALLED);
  assert(pthread_mutex_lock(shared) == 0 && pthread_mutex_unlock(shared) == 0);
}

__attribute__((noinline)) static void leave_local_locked(void) {
  pthread_mutex_t local;
  assert(pthread_mutex_init(&local, NULL) == 0 && pthread_mutex_lock(&local) == 0);
}

static void lock_in_each_turn(void) {
  for (int round = 0; round < 2; round++) {
    pthread_mutex_t local;
    assert(pthread_mutex_init(&local, NULL) == 0 && pthread_mutex_lock(&local) == 0);
  }
}

static void reuse_memory(void) {
  leave_local_locked();
  leave_local_locked();
  for (int round = 0; round < 2; round++) {
    pthread_mutex_t* block = malloc(sizeof *block);
    assert(pthread_mutex_init(block, NULL) == 0 && pthread_mutex_lock(block) == 0);
    free(block);
  }
  static union {
    pthread_mutex_t mutex;
    sem_t semaphore;
  } cell;
  pthread_mutex_lock(&mutex);
  memcpy(&cell, &mutex, sizeof mutex);
  assert(pthread_mutex_init(&cell.mutex, NULL) == 0 && pthread_mutex_destroy(&cell.mutex) == 0);
  assert(sem_init(&cell.semaphore, 0, 0) == 0 && sem_post(&cell.semaphore) == 0);
  assert(pthread_mutex_init(&cell.mutex, NULL) == 0 && pthread_mutex_destroy(&cell.mutex) == 0);
  cell.mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  assert(pthread_mutex_lock(&cell.mutex) == 0);
}

static void* ring(void* unused) { return eventfd_write(ends[0], 1), unused; }
static void* hear_and_close(void* unused) {
  return eventfd_read(ends[0], &(eventfd_t){0}), close(ends[0]), unused;
}

static void close_after_wake_up(void) {
  ends[0] = eventfd(0, 0);
  together(hear_and_close, ring, NULL);
  assert(FAILS_WITH(EBADF, close(ends[0])));
}

static void* read_to_end(void* unused) { return assert(read(ends[0], &(char){0}, 1) == 0), unused; }
static void* close_write_end(void* unused) { return close(ends[1]), unused; }

static void* use_named(void* unused) {
  char name[64];
  snprintf(name, sizeof name, "/shmcheck-idioms-%d", getpid());
  sem_t* named = sem_open(name, O_CREAT, 0600, 1);
  assert(sem_wait(named) == 0 && sem_post(named) == 0 && sem_close(named) == 0);
  sem_unlink(name);
  return unused;
}

int main(int argc, char** argv) {
  SCENARIO_OF(destroy_after_broadcast);
  SCENARIO_OF(destroy_after_barrier);
  SCENARIO_OF(destroy_after_post);
  SCENARIO("destroy_after_unlock", together(drop_reference, drop_reference, NULL));
  SCENARIO("unlock_in_child", fork_with(give_all));
  SCENARIO("renew_in_child", fork_with(renew_all));
  SCENARIO_OF(renew_after_death);
  SCENARIO_OF(reuse_memory);
  SCENARIO_OF(lock_in_each_turn);
  SCENARIO_OF(close_after_wake_up);
  SCENARIO("close_other_end", (pipe(ends), together(read_to_end, close_write_end, NULL)));
  SCENARIO("open_in_two_threads", together(use_named, use_named, NULL));
  abort();
}
