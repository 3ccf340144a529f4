/* Ranks that meet through files, in right and wrong ways. The argument picks one. */
#define _GNU_SOURCE
#include <assert.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "../cases/job.h"
#include "../choose.h"

enum { PAGE = 4096 };

static struct job job;
static const char* variant;
static char path[400];

static int is(const char* name) { return strcmp(variant, name) == 0; }

/* Each rank opens the page for itself, and its name is gone on return. */
static int open_page(void) {
  if (job.rank == 0) {
    int fd = open(path, O_CREAT | O_EXCL | O_RDWR, 0600);
    assert(ftruncate(fd, PAGE) == 0 && close(fd) == 0);
  }
  PMI_Barrier();
  int fd = shm_open(job.segment, O_RDWR, 0);
  assert(fd >= 0);
  PMI_Barrier();
  if (job.rank == 0) unlink(path);
  return fd;
}

static void start_up(void) {
  int fd = open_page();
  int* slots = map_shared(fd, PAGE);
  close(fd);
  slots[job.rank] = 1;
  munmap(slots, PAGE);
}

static void set_lock(int fd, int type) {
  struct flock range = {.l_type = type, .l_start = is("own_range") ? job.rank : 0, .l_len = 1};
  if (is("flock") || is("flock_closed"))
    flock(fd, type == F_UNLCK ? LOCK_UN : LOCK_EX);
  else if (is("flock_shared"))
    flock(fd, type == F_UNLCK ? LOCK_UN : LOCK_SH);
  else
    fcntl(fd, is("ofd") ? F_OFD_SETLKW : F_SETLKW, &range);
}

static void locked_count(void) {
  int fd = open_page();
  int* count = map_shared(fd, PAGE);
  set_lock(fd, F_WRLCK);
  if (is("other_closed")) close(dup(fd));
  ++*count;
  /* Closing is enough for a record lock. The mapping keeps the open file, and so a lock of flock. */
  if (is("flock_closed") || is("posix_closed"))
    close(fd);
  else
    set_lock(fd, F_UNLCK);
  PMI_Barrier();
  assert(*count == job.size);
}

/* Nobody unlocks: death does, of whatever kind. */
static void lock_until_death(void) {
  int fd = open("/tmp/lock", O_CREAT | O_RDWR, 0600);
  set_lock(fd, F_WRLCK);
  assert(ftruncate(fd, job.rank + 1) == 0);
  struct stat file;
  assert(fstat(fd, &file) == 0 && file.st_size == job.rank + 1);
}

static void publish(void) {
  if (job.rank == 0) {
    char draft[420];
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    int fd = is("in_place") ? open(path, O_CREAT | O_RDWR, 0600) : mkstemp(draft);
    assert(ftruncate(fd, PAGE) == 0);
    *(int*)map_shared(fd, PAGE) = 42;
    if (is("rename")) assert(rename(draft, path) == 0);
    if (is("link") || is("draft_left")) assert(link(draft, path) == 0);
    if (is("link")) unlink(draft);
  } else {
    int fd;
    while ((fd = open(path, O_RDWR)) < 0) sched_yield();
    unlink(path);
    assert(*(int*)map_shared(fd, PAGE) == 42);
  }
}

/* Of all who rename one file, exactly one succeeds, and the others see where it went. */
static void claim(void) {
  if (job.rank == 0) close(creat("/tmp/work", 0600));
  PMI_Barrier();
  char mine[32];
  snprintf(mine, sizeof mine, "/tmp/work.%d", job.rank);
  int won = rename("/tmp/work", mine) == 0;
  snprintf(mine, sizeof mine, "/tmp/work.%d", 1 - job.rank);
  assert(won != (access(mine, F_OK) == 0));
}

static void remove_directory(void) {
  if (job.rank == 0) mkdir("/tmp/spool", 0700);
  PMI_Barrier();
  if (job.rank == 0) {
    if (rmdir("/tmp/spool") != 0) assert(errno == ENOTEMPTY && access("/tmp/spool/entry", F_OK) == 0);
  } else {
    int made = creat("/tmp/spool/entry", 0600) >= 0;
    assert(made == (access("/tmp/spool", F_OK) == 0));
  }
}

static void shared_log(void) {
  int fd = open("/tmp/log", O_CREAT | O_RDWR | (is("append") ? O_APPEND : 0), 0600);
  char letters[2] = {'a' + job.rank, 'a' + job.rank}, all[16];
  assert(write(fd, letters, 2) == 2);
  assert(pread(fd, all, sizeof all, 0) >= 2 && all[0] == all[1]);
  PMI_Barrier();
  assert(lseek(fd, 0, SEEK_END) == 2 * job.size);
}

/* A call does race with an access through a mapping. */
static void write_under_mapping(void) {
  int fd = open_page();
  if (job.rank == 0)
    assert(pwrite(fd, "x", 1, 0) == 1);
  else
    *(char*)map_shared(fd, PAGE) = 'y';
}

static void shrink(void) {
  int fd = open_page();
  char* bytes = map_shared(fd, PAGE);
  bytes[job.rank] = 1;
  PMI_Barrier();
  if (job.rank == 0) assert(ftruncate(fd, 0) == 0);
  PMI_Barrier();
  bytes[job.rank] = 2;
}

static void through_pipe(void) {
  int* result = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  int ends[2];
  char byte;
  assert(pipe(ends) == 0);
  for (int child = 0; child < 3; child++) {
    if (fork() != 0) continue;
    result[child] = 1;
    _exit(0);
  }
  if (!is("end_kept")) close(ends[1]);
  assert(read(ends[0], &byte, 1) == 0);
  assert(result[0] + result[1] + result[2] == 3);
}

static void broken_pipe(void) {
  int ends[2], status;
  assert(pipe(ends) == 0 && close(ends[0]) == 0);
  if (fork() == 0) _exit(write(ends[1], "x", 1));
  assert(wait(&status) > 0 && WIFSIGNALED(status) && WTERMSIG(status) == SIGPIPE);
}

static void watch_death(void) {
  int* result = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  pid_t child = fork();
  if (child == 0) {
    *result = 1;
    _exit(0);
  }
  struct pollfd death = {.fd = syscall(SYS_pidfd_open, child, 0), .events = POLLIN};
  if (is("spin")) {
    while (poll(&death, 1, 0) == 0) sched_yield();
  } else {
    assert(poll(&death, 1, is("once") ? 0 : 60000) == 1);
  }
  assert(*result == 1 && death.revents == POLLIN && wait(NULL) == child);
  assert(syscall(SYS_pidfd_open, child, 0) == -1 && errno == ESRCH);
}

static void system_v(void) {
  int id = shmget(0x5eed, PAGE, IPC_CREAT | 0600);
  int* slots = shmat(id, NULL, 0);
  slots[job.rank] = 1;
  PMI_Barrier();
  struct shmid_ds segment;
  assert(shmctl(id, IPC_STAT, &segment) == 0 && (int)segment.shm_nattch == job.size &&
         slots[0] + slots[1] == 2);
  PMI_Barrier();
  if (job.rank == 0 && !is("left")) shmctl(id, IPC_RMID, NULL);
  shmdt(slots);
}

static void* open_and_close(void* unused) {
  int fd = memfd_create("scratch", 0);
  assert(write(fd, "x", 1) == 1 && close(fd) == 0);
  return unused;
}

static void threads(void) {
  pthread_t others[3];
  for (int index = 0; index < 3; index++) pthread_create(&others[index], NULL, open_and_close, NULL);
  open_and_close(NULL);
  for (int index = 0; index < 3; index++) pthread_join(others[index], NULL);
}

/* Opening, reading and closing in a loop is waiting, although each turn makes a new open file. */
static void poll_file(void) {
  if (job.rank == 0) {
    int fd = creat("/tmp/ready", 0600);
    if (!is("never")) assert(write(fd, "y", 1) == 1);
    return;
  }
  for (char answer = 0; answer != 'y';) {
    int fd = open("/tmp/ready", O_RDONLY);
    if (fd >= 0) assert(read(fd, &answer, 1) >= 0 && close(fd) == 0);
  }
}

static void killed_in_rename(void) {
  close(creat("/tmp/old", 0600));
  pid_t child = fork();
  if (child == 0) _exit(rename("/tmp/old", "/tmp/new"));
  assert(kill(child, SIGKILL) == 0 && wait(NULL) == child);
  assert((access("/tmp/old", F_OK) == 0) != (access("/tmp/new", F_OK) == 0));
}

static void* close_input(void* unused) {
  close(0);
  return unused;
}

/* The lowest free number depends on whether the other thread has closed its descriptor yet. */
static void number_race(void) {
  pthread_t other;
  pthread_create(&other, NULL, close_input, NULL);
  assert(dup(1) == 3);
  pthread_join(other, NULL);
}

static void per_host(void) {
  assert(shm_open(job.segment, O_CREAT | O_EXCL | O_RDWR, 0600) >= 0);
  PMI_Barrier();
  shm_unlink(job.segment);
}

static void mapped_file(void) {
  int fd = open("/tmp/ring", O_CREAT | O_RDWR, 0600);
  assert(ftruncate(fd, PAGE) == 0);
  assert(mmap(NULL, PAGE, PROT_READ, is("shared") ? MAP_SHARED : MAP_PRIVATE, fd, 0) != MAP_FAILED);
}

static void write_read_only(void) { *(char*)mmap(NULL, PAGE, PROT_READ, MAP_SHARED, open_page(), 0) = 1; }

static void unmodelled(void) {
  if (is("proc"))
    open("/proc/self/maps", O_RDONLY);
  else
    mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB, -1, 0);
}

static int run_scenario(int argc, char** argv) {
  SCENARIO_OF(start_up);
  SCENARIO_OF(locked_count);
  SCENARIO_OF(lock_until_death);
  SCENARIO_OF(publish);
  SCENARIO_OF(claim);
  SCENARIO_OF(remove_directory);
  SCENARIO_OF(shared_log);
  SCENARIO_OF(write_under_mapping);
  SCENARIO_OF(shrink);
  SCENARIO_OF(through_pipe);
  SCENARIO_OF(broken_pipe);
  SCENARIO_OF(watch_death);
  SCENARIO_OF(system_v);
  SCENARIO_OF(threads);
  SCENARIO_OF(poll_file);
  SCENARIO_OF(killed_in_rename);
  SCENARIO_OF(number_race);
  SCENARIO_OF(per_host);
  SCENARIO_OF(mapped_file);
  SCENARIO_OF(write_read_only);
  SCENARIO_OF(unmodelled);
  exit(2);
}

int main(int argc, char** argv) {
  job = job_start();
  variant = argc > 2 ? argv[2] : "";
  snprintf(path, sizeof path, "/dev/shm%s", job.segment);
  run_scenario(argc, argv);
  return PMI_Finalize();
}
