/* Uses of locks, threads and descriptors that POSIX leaves undefined. */
#include "../sync/common.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <threads.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER, other_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t recursive = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_spinlock_t spin;
static pthread_barrier_t barrier;
static sem_t semaphore;
static mtx_t c11_mutex;
static pthread_t worker;
static int ends[2], is_waiting;

#define ROUTINE(name, call)         \
  static void* name(void* unused) { \
    call;                           \
    return unused;                  \
  }

ROUTINE(idle, )
ROUTINE(lock_mutex, pthread_mutex_lock(&mutex))
ROUTINE(unlock_mutex, pthread_mutex_unlock(&mutex))
ROUTINE(use_mutex, (pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex)))
ROUTINE(init_again, pthread_mutex_init(&mutex, NULL))
ROUTINE(unlock_rwlock, pthread_rwlock_unlock(&rwlock))
ROUTINE(init_rwlock, pthread_rwlock_init(&rwlock, NULL))
ROUTINE(unlock_spin, pthread_spin_unlock(&spin))
ROUTINE(wait_at_barrier, pthread_barrier_wait(&barrier))
ROUTINE(wait_for_semaphore, sem_wait(&semaphore))
ROUTINE(join_worker, pthread_join(worker, NULL))
ROUTINE(read_pipe, read(ends[0], &(char){0}, 1))
ROUTINE(write_pipe, write(ends[1], "x", 1))
ROUTINE(poll_pipe, poll(&(struct pollfd){ends[0], POLLIN}, 1, -1))
ROUTINE(close_pipe, close(ends[0]))
ROUTINE(lock_file, flock(ends[1], LOCK_EX))

static void* wait_with(void* lock) {
  pthread_mutex_lock(lock);
  for (is_waiting = 1;;) pthread_cond_wait(&condition, lock);
}

static void start_condition_waiter(void) {
  start(wait_with, &mutex);
  for (int seen = 0; !seen; pthread_mutex_unlock(&mutex)) pthread_mutex_lock(&mutex), seen = is_waiting;
}

/* Nothing tells a program that a thread is blocked, but no thread is more than a second late. */
static void start_and_let_block(Routine* routine) {
  start(routine, NULL);
  sem_t never;
  sem_init(&never, 0, 0);
  const struct timespec later = in_ms(CLOCK_REALTIME, 2000);
  sem_timedwait(&never, &later);
}

static void elsewhere(Routine* routine) { finish(start(routine, NULL)); }

static void in_child(Routine* routine) {
  if (fork() == 0) routine(NULL), _exit(0);
  wait(NULL);
}

static pthread_mutex_t* shared_mutex;
ROUTINE(unlock_shared, pthread_mutex_unlock(shared_mutex))

static void unlock_parents(void) {
  shared_mutex = mmap(NULL, sizeof mutex, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  init_mutex(shared_mutex, PTHREAD_MUTEX_DEFAULT, PTHREAD_PROCESS_SHARED, PTHREAD_MUTEX_STALLED);
  pthread_mutex_lock(shared_mutex);
  in_child(unlock_shared);
}

static void init_local(void) {
  pthread_mutex_t local;
  pthread_mutex_init(&local, NULL);
  pthread_mutex_lock(&local);
  pthread_mutex_init(&local, NULL);
}

int main(int argc, char** argv) {
  pthread_spin_init(&spin, PTHREAD_PROCESS_PRIVATE);
  pthread_barrier_init(&barrier, NULL, 2);
  sem_init(&semaphore, 0, 0);
  mtx_init(&c11_mutex, mtx_plain | mtx_recursive);
  pipe(ends);
#define CASE(name, ...) SCENARIO(name, (__VA_ARGS__))
  CASE("mutex-unlocked", unlock_mutex(NULL));
  CASE("mutex-foreign", lock_mutex(NULL), elsewhere(unlock_mutex));
  CASE("mutex-of-parent", unlock_parents());
  CASE("mutex-destroy-held", lock_mutex(NULL), pthread_mutex_destroy(&mutex));
  CASE("mutex-destroy-abandoned", elsewhere(lock_mutex), pthread_mutex_destroy(&mutex));
  CASE("mutex-destroy-early", worker = start(use_mutex, NULL), pthread_mutex_destroy(&mutex), finish(worker));
  CASE("mutex-destroy-under-wait", start_condition_waiter(), pthread_mutex_destroy(&mutex));
  CASE("mutex-init-held", lock_mutex(NULL), elsewhere(init_again));
  CASE("mutex-init-local", init_local());
  CASE("mutex-destroyed", pthread_mutex_destroy(&mutex), lock_mutex(NULL));
  CASE("mutex-destroy-twice", pthread_mutex_destroy(&mutex), pthread_mutex_destroy(&mutex));
  CASE("c11-unlocked", mtx_unlock(&c11_mutex));
  CASE("c11-destroy-held", mtx_lock(&c11_mutex), mtx_destroy(&c11_mutex));
  CASE("rwlock-unlocked", unlock_rwlock(NULL));
  CASE("rwlock-foreign-read", pthread_rwlock_rdlock(&rwlock), elsewhere(unlock_rwlock));
  CASE("rwlock-foreign-write", pthread_rwlock_wrlock(&rwlock), elsewhere(unlock_rwlock));
  CASE("rwlock-of-parent", pthread_rwlock_wrlock(&rwlock), in_child(unlock_rwlock));
  CASE("rwlock-destroy-held", pthread_rwlock_rdlock(&rwlock), pthread_rwlock_destroy(&rwlock));
  CASE("rwlock-init-held", pthread_rwlock_rdlock(&rwlock), elsewhere(init_rwlock));
  CASE("rwlock-destroyed", pthread_rwlock_destroy(&rwlock), pthread_rwlock_wrlock(&rwlock));
  CASE("spin-unlocked", unlock_spin(NULL));
  CASE("spin-foreign", pthread_spin_lock(&spin), elsewhere(unlock_spin));
  CASE("spin-destroy-held", pthread_spin_lock(&spin), pthread_spin_destroy(&spin));
  CASE("spin-init-held", pthread_spin_lock(&spin), pthread_spin_init(&spin, 0));
  CASE("spin-destroyed", pthread_spin_destroy(&spin), pthread_spin_lock(&spin));
  CASE("wait-unlocked", pthread_cond_wait(&condition, &mutex));
  CASE("wait-unlocked-recursive", pthread_cond_wait(&condition, &recursive));
  CASE("wait-two-mutexes", start_condition_waiter(), wait_with(&other_mutex));
  CASE("condition-destroy", start_condition_waiter(), pthread_cond_destroy(&condition));
  CASE("condition-init", start_condition_waiter(), pthread_cond_init(&condition, NULL));
  CASE("condition-destroyed", pthread_cond_destroy(&condition), pthread_cond_signal(&condition));
  CASE("barrier-destroy", start_and_let_block(wait_at_barrier), pthread_barrier_destroy(&barrier));
  CASE("barrier-init", start_and_let_block(wait_at_barrier), pthread_barrier_init(&barrier, NULL, 2));
  CASE("barrier-init-twice", start_and_let_block(wait_for_semaphore),
       pthread_barrier_init(&barrier, NULL, 2));
  CASE("barrier-destroyed", pthread_barrier_destroy(&barrier), wait_at_barrier(NULL));
  CASE("semaphore-destroy", start_and_let_block(wait_for_semaphore), sem_destroy(&semaphore));
  CASE("semaphore-init", start_and_let_block(wait_for_semaphore), sem_init(&semaphore, 0, 1));
  CASE("semaphore-destroyed", sem_destroy(&semaphore), sem_post(&semaphore));
  CASE("join-detached", worker = start(idle, NULL), pthread_detach(worker), join_worker(NULL));
  CASE("join-by-two", worker = start(idle, NULL), together(join_worker, join_worker, NULL));
  CASE("detach-joined", worker = start(idle, NULL), join_worker(NULL), pthread_detach(worker));
  CASE("close-under-write", worker = start(write_pipe, NULL), close(ends[1]), finish(worker));
  CASE("close-under-read", start_and_let_block(read_pipe), close(ends[0]), pause());
  CASE("close-under-poll", start_and_let_block(poll_pipe), close(ends[0]), pause());
  CASE("close-under-flock", flock(ends[0], LOCK_EX), start_and_let_block(lock_file), close(ends[1]), pause());
  CASE("close-by-two", together(close_pipe, close_pipe, NULL));
  abort();
}
