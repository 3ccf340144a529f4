/* Descriptors, pids and thread handles that come back. A second argument picks the mistake. */
#include "../sync/common.h"

#include <signal.h>

static int is_wrong;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int owners[16];

/* The entry of a descriptor must go before the descriptor does, or it may be that of the next one. */
static void* use_table(void* index) {
  const int fd = dup(1), own = 1 + (index != NULL);
  pthread_mutex_lock(&mutex);
  assert(owners[fd] == 0);
  owners[fd] = own;
  pthread_mutex_unlock(&mutex);
  if (is_wrong) close(fd);
  pthread_mutex_lock(&mutex);
  owners[fd] = 0;
  pthread_mutex_unlock(&mutex);
  if (!is_wrong) close(fd);
  return NULL;
}

static void* close_in_order(void* unused) { return close(3), close(4), unused; }
static void* never_second(void* unused) { return assert(dup(1) != 4), unused; }

/* 4 is never the lowest free number. */
static void lowest(void) {
  assert(dup(1) == 3 && dup(1) == 4);
  together(never_second, close_in_order, NULL);
}

static pthread_t last_caller;
static _Thread_local int has_called;

static void* count_caller(void* counter) {
  *(int*)counter += is_wrong ? !pthread_equal(last_caller, pthread_self()) : !has_called;
  last_caller = pthread_self();
  has_called = 1;
  return NULL;
}

static void handle(void) {
  int callers = 0;
  finish(start(count_caller, &callers));
  finish(start(count_caller, &callers));
  assert(callers == 2);
}

static atomic_int* open_word(void) {
  const int fd = shm_open("/owner", O_CREAT | O_RDWR, 0600);
  ftruncate(fd, sizeof(int));
  return mmap(NULL, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
}

/* A lock file's pid can be alive because it is now the reader's own. */
static void pid_file(void) {
  atomic_int* owner = open_word();
  const pid_t last = *owner;
  assert(last == 0 || FAILS_WITH(ESRCH, kill(last, 0)) || (!is_wrong && last == getpid()));
  *owner = getpid();
  *owner = 0;
}

/* Rank 1 takes the life of a pid for that of the process. */
static void watch_pid(void) {
  atomic_int* owner = open_word();
  if (atoi(getenv("PMI_RANK")) == 0) {
    int nobody = 0;
    atomic_compare_exchange_strong(owner, &nobody, getpid());
    shm_unlink("/owner");
    return;
  }
  const pid_t pid = *owner;
  if (pid != 0 && kill(pid, 0) != 0) assert(kill(pid, 0) != 0);
}

int main(int argc, char** argv) {
  is_wrong = argc > 2;
  SCENARIO("table", together(use_table, use_table, NULL));
  SCENARIO_OF(lowest);
  SCENARIO_OF(handle);
  SCENARIO_OF(pid_file);
  SCENARIO_OF(watch_pid);
  SCENARIO("anonymous", *open_word() = 1);
  abort();
}
