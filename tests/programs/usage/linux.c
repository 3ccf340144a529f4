/* Where Linux and glibc differ from what one might expect. A second argument picks the mistake. */
#include "../sync/common.h"

#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

enum { PAGE = 4096 };

static int is_wrong;
static struct {
  pthread_mutex_t mutex;
  pthread_rwlock_t rwlock;
  sem_t semaphore;
  atomic_int word;
} * world;

#define SPAWN(...)                         \
  ({                                       \
    const pid_t child = fork();            \
    if (child == 0) __VA_ARGS__, _exit(0); \
    child;                                 \
  })

static int status_of(pid_t child) {
  int status;
  assert(waitpid(child, &status, 0) == child);
  return status;
}

static void end(pid_t child) { kill(child, SIGKILL), status_of(child); }

/* In the three that follow, the victim can be woken and then killed, and the survivor sleeps on. */
static void semaphore_wake_up(void) {
  const pid_t victim = SPAWN(sem_wait(&world->semaphore)), survivor = SPAWN(sem_wait(&world->semaphore));
  sem_post(&world->semaphore);
  end(victim);
  int left;
  sem_getvalue(&world->semaphore, &left);
  if (left == 0 || !is_wrong) sem_post(&world->semaphore);
  status_of(survivor);
}

static void pass_mutex(void) { pthread_mutex_lock(&world->mutex), pthread_mutex_unlock(&world->mutex); }

static void mutex_wake_up(void) {
  pthread_mutex_lock(&world->mutex);
  const pid_t victim = SPAWN(pass_mutex()), survivor = SPAWN(pass_mutex());
  if (is_wrong) pthread_mutex_unlock(&world->mutex), pthread_mutex_lock(&world->mutex);
  end(victim);
  pthread_mutex_unlock(&world->mutex);
  status_of(survivor);
}

static void await_word(void) {
  while (world->word == 0) futex(&world->word, FUTEX_WAIT, 0, NULL, 0);
  futex(&world->word, FUTEX_WAKE, 1, NULL, 0);
}

static void futex_wake_up(void) {
  const pid_t victim = SPAWN(await_word()), survivor = SPAWN(await_word());
  world->word = 1;
  futex(&world->word, FUTEX_WAKE, is_wrong ? 1 : INT_MAX, NULL, 0);
  end(victim);
  status_of(survivor);
}

/* The poster can be killed after it has raised the value, and before it has woken anybody. */
static void killed_poster(void) {
  const pid_t waiter = SPAWN(sem_wait(&world->semaphore));
  end(SPAWN(sem_post(&world->semaphore)));
  int left;
  sem_getvalue(&world->semaphore, &left);
  if (left == 0 || !is_wrong) sem_post(&world->semaphore);
  status_of(waiter);
}

/* Within two seconds the victim has gone back to sleep, and has asked for another wake-up. */
static void killed_much_later(void) {
  pthread_mutex_lock(&world->mutex);
  const pid_t victim = SPAWN(pass_mutex()), survivor = SPAWN(pass_mutex());
  pthread_mutex_unlock(&world->mutex), pthread_mutex_lock(&world->mutex);
  sleep(2);
  end(victim);
  pthread_mutex_unlock(&world->mutex);
  status_of(survivor);
}

static void killed_reader(void) {
  pthread_rwlock_wrlock(&world->rwlock);
  end(SPAWN(pthread_rwlock_rdlock(&world->rwlock)));
  pthread_rwlock_unlock(&world->rwlock);
  is_wrong ? pthread_rwlock_wrlock(&world->rwlock) : pthread_rwlock_rdlock(&world->rwlock);
}

static void poll_word(void) {
  for (int seen = 0; !seen; pthread_mutex_unlock(&world->mutex))
    pthread_mutex_lock(&world->mutex), seen = world->word;
}

static void poll_under_mutex(void) {
  const pid_t first = SPAWN(poll_word()), second = SPAWN(poll_word());
  pthread_mutex_lock(&world->mutex), world->word = 1, pthread_mutex_unlock(&world->mutex);
  status_of(first), status_of(second);
}

static void watch_parent(void) {
  const pid_t parent = getpid();
  if (fork() != 0) return;
  while (is_wrong ? !FAILS_WITH(ESRCH, kill(getppid(), 0)) : getppid() == parent) usleep(1000);
  _exit(1);
}

static void reaped_orphan(void) {
  status_of(SPAWN(world->word = SPAWN((void)0)));
  while (kill(world->word, 0) == 0) usleep(1000);
}

static int lock_byte(int fd, short type, int byte) {
  return fcntl(fd, F_SETLKW, &(struct flock){.l_type = type, .l_start = byte, .l_len = 1});
}

static void take_two(int first, int second) {
  lock_byte(first, F_WRLCK, 0);
  assert(lock_byte(second, F_WRLCK, 0) == 0 || (errno == EDEADLK && !is_wrong));
}

/* Three processes, and three files. */
static void lock_cycle(void) {
  const int a = memfd_create("a", 0), b = memfd_create("b", 0), c = memfd_create("c", 0);
  const pid_t children[] = {SPAWN(take_two(a, b)), SPAWN(take_two(b, c)), SPAWN(take_two(c, a))};
  for (int index = 0; index < 3; index++) assert(status_of(children[index]) == 0);
}

static void lock_in_order(void) {
  is_wrong = 1;
  const int a = memfd_create("a", 0), b = memfd_create("b", 0), c = memfd_create("c", 0);
  const pid_t children[] = {SPAWN(take_two(a, b)), SPAWN(take_two(b, c)), SPAWN(take_two(a, c))};
  for (int index = 0; index < 3; index++) assert(status_of(children[index]) == 0);
}

static void fill_pipe(void) {
  static char record[2100];
  int ends[2];
  pipe(ends);
  for (int index = 0; index < 16 + is_wrong; index++) write(ends[1], record, sizeof record);
}

static void* check_inheritance(void* unused) {
  sigset_t mask;
  cpu_set_t processors;
  pthread_sigmask(SIG_BLOCK, NULL, &mask);
  assert(sigismember(&mask, SIGUSR1) && !sigismember(&mask, SIGKILL));
  assert(sched_getaffinity(0, sizeof processors, &processors) == 0 && CPU_COUNT(&processors) == 1);
  return unused;
}

static void inheritance(void) {
  sigset_t all;
  cpu_set_t processors = {0};
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, NULL);
  CPU_SET(sched_getcpu(), &processors);
  sched_setaffinity(0, sizeof processors, &processors);
  finish(start(check_inheritance, NULL));
  assert(status_of(SPAWN(check_inheritance(NULL))) == 0);
}

static char* page_of(void* address) { return (char*)address - (size_t)address % PAGE; }

static void bad_arguments(void) {
  char* pages = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  char* others[] = {page_of(malloc(1)), page_of(&is_wrong), page_of(&pages)};
  for (int index = 0; index < 3; index++)
    assert(msync(others[index], PAGE, MS_ASYNC) == 0 && madvise(others[index], PAGE, MADV_NORMAL) == 0);
  munmap(pages + PAGE, PAGE);
  assert(FAILS_WITH(EINVAL, msync(pages + 1, 1, MS_SYNC)) && FAILS_WITH(EINVAL, madvise(pages + 1, 1, 0)));
  assert(FAILS_WITH(ENOMEM, msync(pages, PAGE + 1, MS_SYNC)) && FAILS_WITH(ENOMEM, msync(NULL, 1, MS_SYNC)));
  assert(FAILS_WITH(ENOMEM, msync(pages, (size_t)-2 * PAGE, MS_SYNC)));
  assert(FAILS_WITH(EINVAL, madvise(pages, PAGE, 12345)) && FAILS_WITH(EINVAL, madvise(pages, -1, 0)));
  assert(FAILS_WITH(ENOMEM, madvise(pages + PAGE, PAGE, MADV_WILLNEED)));
  assert(posix_madvise(pages, PAGE, -1) == EINVAL && posix_madvise(pages + PAGE, 1, 0) == ENOMEM);
  assert(FAILS_WITH(ENOMEM, mlock(pages + PAGE, 1)) &&
         FAILS_WITH(ENOMEM, mprotect(pages + PAGE, 1, PROT_READ)));
  pages[0] = 1;
  assert(FAILS_WITH(ENOMEM, madvise(pages, 2 * PAGE, MADV_DONTNEED)) && pages[0] == 0);
  assert((kill(1, 0) == 0 || errno == EPERM) && access("/proc/1", F_OK) == 0);
}

static void child_fails(void) {
  const pid_t child = SPAWN(_exit(3));
  is_wrong ? wait(NULL) : status_of(child);
}

static void child_plays_dead(void) {
  init_mutex(&world->mutex, PTHREAD_MUTEX_NORMAL, PTHREAD_PROCESS_SHARED, PTHREAD_MUTEX_ROBUST);
  waitpid(SPAWN(raise(SIGKILL)), NULL, 0);
  waitpid(SPAWN(pthread_mutex_lock(&world->mutex), _exit(1)), NULL, 0);
  assert(pthread_mutex_lock(&world->mutex) == EOWNERDEAD);
}

int main(int argc, char** argv) {
  is_wrong = argc > 2;
  world = mmap(NULL, sizeof *world, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  init_mutex(&world->mutex, PTHREAD_MUTEX_NORMAL, PTHREAD_PROCESS_SHARED, PTHREAD_MUTEX_STALLED);
  sem_init(&world->semaphore, 1, 0);
  pthread_rwlockattr_t shared;
  pthread_rwlockattr_init(&shared);
  pthread_rwlockattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
  pthread_rwlock_init(&world->rwlock, &shared);
  SCENARIO_OF(semaphore_wake_up);
  SCENARIO_OF(mutex_wake_up);
  SCENARIO_OF(futex_wake_up);
  SCENARIO_OF(killed_poster);
  SCENARIO_OF(killed_much_later);
  SCENARIO_OF(killed_reader);
  SCENARIO_OF(poll_under_mutex);
  SCENARIO_OF(watch_parent);
  SCENARIO_OF(reaped_orphan);
  SCENARIO_OF(lock_cycle);
  SCENARIO_OF(lock_in_order);
  SCENARIO_OF(fill_pipe);
  SCENARIO_OF(inheritance);
  SCENARIO_OF(bad_arguments);
  SCENARIO_OF(child_fails);
  SCENARIO_OF(child_plays_dead);
  abort();
}
