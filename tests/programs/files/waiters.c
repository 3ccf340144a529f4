/* Has worker processes make calls on one shared object, kills some while they wait, and notes what happens.
 *
 * Usage: waiters KIND STEP..., where a step is a worker's digit and then an action's digit, or `k` to kill
 * it. After each step everything comes to rest, and the results of the calls that have returned are noted. On
 * Linux it prints the notes. In the simulator it reaches the mark `same` or `different`, by $EXPECTED. */
#include "../sync/common.h"

#include <shmcheck.h>
#include <signal.h>
#include <sys/sem.h>
#include <sys/wait.h>

enum { WORKERS = 3, PENDING = -1000 };

static struct {
  pthread_mutex_t mutex;
  pthread_cond_t condition;
  pthread_rwlock_t rwlock;
  pthread_barrier_t barrier;
  sem_t semaphore;
  int tokens, signals, word;
  atomic_int results[WORKERS];
} * world;

static struct worker {
  pid_t pid;
  int orders[2];
  /* The action whose call has not returned, or 0. */
  char action;
} workers[WORKERS];

static int files[2], semaphores;
static char notes[4096];

static int error_of(long result) { return result < 0 ? errno : 0; }

/* A worker that holds a lock gives it back, whatever the action. */
static int is_holding;
static int hold(int error) { return is_holding = error == 0 || error == EOWNERDEAD, error; }

static int on_mutex(int action) {
  if (is_holding) return is_holding = 0, pthread_mutex_unlock(&world->mutex);
  const int error =
      hold(action == 0 ? pthread_mutex_trylock(&world->mutex) : pthread_mutex_lock(&world->mutex));
  if (error == EOWNERDEAD && action > 2) pthread_mutex_consistent(&world->mutex);
  return error;
}

static int on_rwlock(int action) {
  int (*const calls[])(pthread_rwlock_t*) = {pthread_rwlock_tryrdlock, pthread_rwlock_trywrlock,
                                             pthread_rwlock_rdlock, pthread_rwlock_wrlock};
  if (is_holding) return is_holding = 0, pthread_rwlock_unlock(&world->rwlock);
  return hold(calls[action < 2 ? action : 2 + action % 2](&world->rwlock));
}

static void init_barrier(void) {
  pthread_barrierattr_t attributes;
  pthread_barrierattr_init(&attributes);
  pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_barrier_init(&world->barrier, &attributes, 2);
}

static int on_barrier(int action) {
  if (action != 0) return pthread_barrier_wait(&world->barrier) != 0;
  pthread_barrier_destroy(&world->barrier);
  init_barrier();
  return 0;
}

static void repair(int error) {
  if (error == EOWNERDEAD) pthread_mutex_consistent(&world->mutex);
}

static int on_condition(int action) {
  repair(pthread_mutex_lock(&world->mutex));
  if (action < 2) {
    world->tokens++, world->signals++;
    action == 0 ? pthread_cond_signal(&world->condition) : pthread_cond_broadcast(&world->condition);
  } else {
    while (world->tokens == 0) {
      const int signals = world->signals;
      repair(pthread_cond_wait(&world->condition, &world->mutex));
      /* Spurious wake-ups would only multiply the executions. */
      shmcheck_assume(world->signals != signals);
    }
    world->tokens--;
  }
  return pthread_mutex_unlock(&world->mutex);
}

static int on_semaphore(int action) {
  return error_of((action == 0 ? sem_trywait : action < 3 ? sem_post : sem_wait)(&world->semaphore));
}

static int on_futex(int action) {
  return futex(&world->word, action < 2 ? FUTEX_WAKE : FUTEX_WAIT, action < 2 ? action + 1 : 0, NULL, 0);
}

static int on_system_v(int action) {
  struct sembuf operations[] = {{0, 1, 0},  {0, 1, SEM_UNDO},  {0, -1, IPC_NOWAIT},
                                {0, -1, 0}, {0, -1, SEM_UNDO}, {0, -2, 0}};
  return error_of(semop(semaphores, &operations[action], 1));
}

/* Action 0 unlocks, 1 shares the first file, and the others each lock a byte of either file. */
static int on_record_lock(int action) {
  struct flock request = {.l_type = action == 0 ? F_UNLCK : action == 1 ? F_RDLCK : F_WRLCK};
  if (action == 0) fcntl(files[1], F_SETLK, &request);
  if (action > 1) request.l_start = action == 2, request.l_len = 1;
  return error_of(fcntl(files[action > 3], F_SETLKW, &request));
}

static int (*perform)(int action);

static void set_up(const char* kind) {
  world = mmap(NULL, sizeof *world, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  init_mutex(&world->mutex, PTHREAD_MUTEX_NORMAL, PTHREAD_PROCESS_SHARED, strcmp(kind, "mutex") != 0);
  init_condition(&world->condition, PTHREAD_PROCESS_SHARED, CLOCK_REALTIME);
  pthread_rwlockattr_t attributes;
  pthread_rwlockattr_init(&attributes);
  pthread_rwlockattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  if (strcmp(kind, "writers_first") == 0)
    pthread_rwlockattr_setkind_np(&attributes, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
  pthread_rwlock_init(&world->rwlock, &attributes);
  init_barrier();
  sem_init(&world->semaphore, 1, 0);
  files[0] = memfd_create("first", 0), files[1] = memfd_create("second", 0);
  semaphores = semget(IPC_PRIVATE, 1, 0600);

#define KIND(name, function) \
  if (strcmp(kind, name) == 0) perform = function
  KIND("mutex", on_mutex);
  KIND("robust", on_mutex);
  KIND("readers_first", on_rwlock);
  KIND("writers_first", on_rwlock);
  KIND("barrier", on_barrier);
  KIND("condition", on_condition);
  KIND("semaphore", on_semaphore);
  KIND("futex", on_futex);
  KIND("system_v", on_system_v);
  KIND("record_lock", on_record_lock);
}

#ifdef SHMCHECK_SIMULATED
/* A timed wait expires only when every other thread waits. */
static void come_to_rest(void) { futex(&(int){0}, FUTEX_WAIT_PRIVATE, 0, &(struct timespec){2, 0}, 0); }
#else
/* How often the workers have fallen asleep, or -1 if one is awake. */
static long count_sleeps(void) {
  long total = 0;
  for (int index = 0; index < WORKERS; index++) {
    if (workers[index].pid == 0) continue;
    char path[64], status[4096] = "";
    snprintf(path, sizeof path, "/proc/%d/status", workers[index].pid);
    const int fd = open(path, O_RDONLY);
    assert(read(fd, status, sizeof status - 1) > 0 && close(fd) == 0);
    if (strstr(status, "State:\tS") == NULL) return -1;
    total += atol(strchr(strstr(status, "\nvoluntary_ctxt_switches"), ':') + 1);
  }
  return total;
}

static void come_to_rest(void) {
  for (long before = -1, now; (now = count_sleeps()) < 0 || now != before; before = now) usleep(100);
}
#endif

/* This and `take_steps` recurse, so that the search does not ask whether they are waiting loops. */
static void serve(int index) {
  char action;
  if (read(workers[index].orders[0], &action, 1) != 1) _exit(0);
  world->results[index] = perform(action - '0');
  serve(index);
}

static void order(int index, char action) {
  struct worker* worker = &workers[index];
  if (worker->pid == 0) {
    pipe(worker->orders);
    worker->pid = fork();
    if (worker->pid == 0) serve(index);
  }
  world->results[index] = PENDING;
  worker->action = action;
  write(worker->orders[1], &action, 1);
}

static void end_worker(struct worker* worker) {
  if (worker->pid == 0) return;
  kill(worker->pid, SIGKILL);
  waitpid(worker->pid, NULL, 0);
  close(worker->orders[0]), close(worker->orders[1]);
  *worker = (struct worker){0};
}

/* Nobody may use a barrier while it is destroyed. And the simulator does not know which of two writers came
 * first. */
static int is_left_out(int index, char action) {
  for (int other = 0; other < WORKERS; other++) {
    const char waits = workers[other].action;
    if (waits != 0 && perform == on_barrier && (action == '0' || waits == '0')) return 1;
    if (perform == on_rwlock && action == 'k' && other != index && waits % 2 == 1 &&
        workers[index].action % 2 == 1)
      return 1;
  }
  return action == 'k' ? workers[index].pid == 0 : workers[index].action != 0;
}

#define NOTE(...) sprintf(strchr(notes, 0), __VA_ARGS__)

static void take_step(int index, char action) {
  if (is_left_out(index, action)) return;
  NOTE("%d%c:%s", index, action, workers[index].action != 0 ? " killed waiting" : "");
  action == 'k' ? end_worker(&workers[index]) : order(index, action);
  come_to_rest();
  int waiting = 0;
  for (int other = 0; other < WORKERS; other++) {
    const int result = world->results[other];
    if (workers[other].action == 0) continue;
    if (result == PENDING)
      waiting++;
    else
      NOTE(" %d returns %d", other, result), workers[other].action = 0;
  }
  NOTE(" %d waiting\n", waiting);
}

static void take_steps(char** steps) {
  if (*steps == NULL) return;
  take_step(steps[0][0] - '0', steps[0][1]);
  take_steps(steps + 1);
}

int main(int argc, char** argv) {
  set_up(argv[1]);
  take_steps(argv + 2);
#ifdef SHMCHECK_SIMULATED
  shmcheck_reached(strcmp(notes, getenv("EXPECTED")) == 0 ? "same" : "different");
#endif
  for (int index = 0; index < WORKERS; index++) end_worker(&workers[index]);
  semctl(semaphores, 0, IPC_RMID);
  fputs(notes, stdout);
  return 0;
}
