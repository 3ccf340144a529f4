/* A parent and its child that wake each other through the kernel, rightly and wrongly. */
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <linux/futex.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/sem.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../choose.h"

static int* shared;
static int is_wrong;

static int change(int set, int amount, int flags) {
  return semop(set, &(struct sembuf){0, amount, flags}, 1);
}

/* Without SEM_UNDO, a holder that dies keeps the lock. */
static void semaphore_lock(void) {
  const int set = semget(IPC_PRIVATE, 1, 0600), flags = is_wrong ? 0 : SEM_UNDO;
  change(set, 1, 0);
  const pid_t child = fork();
  change(set, -1, flags);
  ++*shared;
  if (child == 0) _exit(0);
  change(set, 1, flags);
  assert(wait(NULL) == child && *shared == 2 && semctl(set, 0, IPC_RMID) == 0);
}

static void semaphore_signal(void) {
  const int set = semget(IPC_PRIVATE, 1, 0600);
  if (fork() == 0) {
    *shared = 1;
    _exit(change(set, 1, 0));
  }
  change(set, -1, is_wrong ? IPC_NOWAIT : 0);
  assert(*shared == 1 && wait(NULL) > 0 && semctl(set, 0, IPC_RMID) == 0);
}

static void semaphore_removal(void) {
  const int set = semget(IPC_PRIVATE, 1, 0600);
  if (is_wrong) return;
  if (fork() == 0) _exit(semctl(set, 0, IPC_RMID));
  assert(change(set, -1, 0) == -1 && (errno == EIDRM || errno == EINVAL));
}

static void counter(void) {
  const int fd = eventfd(0, is_wrong ? EFD_NONBLOCK : 0);
  if (fork() == 0) {
    *shared = 1;
    _exit(eventfd_write(fd, 1));
  }
  eventfd_t count;
  eventfd_read(fd, &count);
  assert(*shared == 1);
}

/* A zombie is still in /proc. */
static void watch_proc(void) {
  const pid_t child = fork();
  if (child == 0) *shared = 1, _exit(0);
  char path[32];
  snprintf(path, sizeof path, "/proc/%d", child);
  while (access(path, F_OK) == 0) {
    if (!is_wrong) waitpid(child, NULL, WNOHANG);
  }
  assert(*shared == 1);
}

struct owned_lock {
  struct robust_list link;
  unsigned word, condition;
};

static long futex(unsigned* word, int operation, unsigned value, unsigned* other, unsigned expected) {
  return syscall(SYS_futex, word, operation, value, NULL, other, expected);
}

/* The child dies with the lock, which only its robust list lets the parent have. */
static void robust_list(void) {
  struct owned_lock* lock = (struct owned_lock*)(shared + 2);
  const pid_t child = fork();
  assert(futex(&lock->word, FUTEX_UNLOCK_PI, 0, NULL, 0) == -1 && errno == EPERM);
  if (child == 0) {
    static struct robust_list_head head = {{&head.list}, offsetof(struct owned_lock, word)};
    syscall(SYS_set_robust_list, &head, sizeof head);
    head.list_op_pending = &lock->link;
    assert(futex(&lock->word, FUTEX_LOCK_PI, 0, NULL, 0) == 0);
    lock->link.next = &head.list;
    if (!is_wrong) head.list.next = &lock->link;
    head.list_op_pending = NULL;
    *shared = 1;
    _exit(0);
  }
  assert(futex(&lock->word, FUTEX_LOCK_PI, 0, NULL, 0) == 0);
  assert(*shared == ((__atomic_load_n(&lock->word, __ATOMIC_RELAXED) & FUTEX_OWNER_DIED) != 0));
  assert(futex(&lock->word, FUTEX_TRYLOCK_PI, 0, NULL, 0) == -1 && errno == EDEADLK);
  assert(futex(&lock->word, FUTEX_UNLOCK_PI, 0, NULL, 0) == 0 && wait(NULL) == child);
}

static void requeue(void) {
  struct owned_lock* lock = (struct owned_lock*)(shared + 2);
  if (fork() == 0) {
    __atomic_store_n(&lock->condition, 1, __ATOMIC_RELAXED);
    _exit(futex(&lock->condition, FUTEX_CMP_REQUEUE_PI, 1, &lock->word, is_wrong ? 0 : 1) < 0);
  }
  if (futex(&lock->condition, FUTEX_WAIT_REQUEUE_PI, 0, &lock->word, 0) != 0) {
    assert(errno == EAGAIN);
  } else {
    assert(futex(&lock->word, FUTEX_UNLOCK_PI, 0, NULL, 0) == 0);
  }
}

static void moved_mapping(void) {
  int* old = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  int* moved = mremap(old, 4096, 8192, MREMAP_MAYMOVE);
  *(is_wrong ? old : moved) = 1;
}

int main(int argc, char** argv) {
  shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  is_wrong = argc > 2 && strcmp(argv[2], "wrong") == 0;
  SCENARIO_OF(semaphore_lock);
  SCENARIO_OF(semaphore_signal);
  SCENARIO_OF(semaphore_removal);
  SCENARIO_OF(counter);
  SCENARIO_OF(watch_proc);
  SCENARIO_OF(robust_list);
  SCENARIO_OF(requeue);
  SCENARIO_OF(moved_mapping);
  return 2;
}
