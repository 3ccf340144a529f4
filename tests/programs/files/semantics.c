/* What the manual pages promise and generated call sequences do not reach. It passes on Linux too. */
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <linux/magic.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ipc.h>
#include <sys/mman.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { PAGE = 4096, READ_WRITE = PROT_READ | PROT_WRITE };

static void double_mapped_ring(void) {
  int fd = memfd_create("ring", 0);
  assert(ftruncate(fd, PAGE) == 0);
  char* ring = mmap(NULL, 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (char* half = ring; half < ring + 2 * PAGE; half += PAGE) {
    assert(mmap(half, PAGE, READ_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) == half);
  }
  assert(mmap(ring, PAGE, PROT_READ, MAP_SHARED | MAP_FIXED_NOREPLACE, fd, 0) == MAP_FAILED &&
         errno == EEXIST);
  memcpy(ring + PAGE - 2, "wrap", 4);
  assert(memcmp(ring, "ap", 2) == 0 && msync(ring, 2 * PAGE, MS_SYNC) == 0);
  assert(madvise(ring, PAGE, MADV_DONTNEED) == 0 && ring[0] == 'a');
  assert(munmap(ring + PAGE, PAGE) == 0 && ring[1] == 'p');
  assert(msync(ring, 2 * PAGE, MS_SYNC) == -1 && errno == ENOMEM);
  assert(munmap(ring + 1, PAGE) == -1 && errno == EINVAL);
  assert(mmap(NULL, 0, PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED && errno == EINVAL);
  assert(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, 1) == MAP_FAILED && errno == EINVAL);
}

static void private_pages(void) {
  char* pages = mmap(NULL, 2 * PAGE, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  pages[0] = pages[PAGE] = 1;
  assert(madvise(pages, PAGE, MADV_DONTNEED) == 0 && pages[0] == 0 && pages[PAGE] == 1);
}

static void seals(void) {
  int fd = memfd_create("sealed", MFD_ALLOW_SEALING);
  assert(ftruncate(fd, 8) == 0 && fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0);
  assert(ftruncate(fd, 4) == -1 && errno == EPERM && ftruncate(fd, 9) == -1 && errno == EPERM);
  assert(pwrite(fd, "x", 1, 7) == 1 && pwrite(fd, "x", 1, 8) == -1 && errno == EPERM);
  assert(fcntl(fd, F_ADD_SEALS, F_SEAL_GROW) == -1 && errno == EPERM);
}

static void devices(void) {
  char first[16] = "x", second[16];
  assert(read(open("/dev/null", O_RDONLY), first, 1) == 0 &&
         write(open("/dev/null", O_WRONLY), first, 1) == 1);
  assert(read(open("/dev/zero", O_RDONLY), first, 1) == 1 && first[0] == 0);
  int fd = open("/dev/urandom", O_RDONLY);
  assert(read(fd, first, 16) == 16 && read(fd, second, 16) == 16 && memcmp(first, second, 16) != 0);
  assert(!isatty(open("/dev/null", O_RDONLY)) && errno == ENOTTY);
}

static void host_file(void) {
  char magic[4];
  int fd = open("/bin/sh", O_RDONLY);
  assert(read(fd, magic, 4) == 4 && memcmp(magic, "\177ELF", 4) == 0);
  assert(memcmp(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, fd, 0), magic, 4) == 0);
  assert(open("/bin/sh/below", O_RDONLY) == -1 && errno == ENOTDIR);
}

static void names(void) {
  char folder[] = "/tmp/shmcheck é XXXXXX", path[100], other[100];
  assert(mkdtemp(folder) == folder);
  snprintf(path, sizeof path, "%s/XXXXXX", folder);
  int fd = mkstemp(path);
  snprintf(other, sizeof other, "%s/.//%s", folder, strrchr(path, '/'));
  struct stat by_name, by_descriptor;
  assert(stat(other, &by_name) == 0 && fstat(fd, &by_descriptor) == 0 &&
         by_name.st_ino == by_descriptor.st_ino);
  assert(by_name.st_uid == geteuid() && (by_name.st_mode & 0777) == 0600);
  assert(ftok(path, 1) == ftok(other, 1) && ftok(path, 1) != ftok(path, 2) &&
         ftok(path, 1) != ftok(folder, 1));
  assert(mkstemp(strcpy(other, "/tmp/XXX")) == -1 && errno == EINVAL);
  assert(remove(path) == 0 && remove(folder) == 0);
  assert(shm_open("/a/b", O_RDWR, 0) == -1 && errno == EINVAL && shm_unlink("/a/b") == -1 && errno == ENOENT);
}

static void record_locks(void) {
  int fd = memfd_create("locked", 0);
  struct flock first = {.l_type = F_WRLCK, .l_start = 10, .l_len = 10};
  struct flock second = {.l_type = F_WRLCK, .l_start = 20, .l_len = 10};
  struct flock hole = {.l_type = F_UNLCK, .l_start = 25, .l_len = 2};
  assert(fcntl(fd, F_SETLK, &first) == 0 && fcntl(fd, F_SETLK, &second) == 0 &&
         fcntl(fd, F_SETLK, &hole) == 0);
  assert(fcntl(fd, F_OFD_GETLK, &first) == 0 && first.l_start == 10 && first.l_len == 15 &&
         first.l_pid == getpid());
  if (fork() == 0) _exit(lockf(fd, F_TEST, 0) == -1 && lockf(fd, F_TLOCK, 10) == 0 ? 0 : 1);
  int status;
  assert(wait(&status) > 0 && status == 0);
}

static void full_pipe(void) {
  static char bytes[100000];
  int ends[2];
  assert(pipe2(ends, O_NONBLOCK) == 0);
  struct pollfd entry = {.fd = ends[0], .events = POLLIN};
  struct timespec start, end;
  clock_gettime(CLOCK_MONOTONIC, &start);
  assert(poll(&entry, 1, 2) == 0 && entry.revents == 0);
  clock_gettime(CLOCK_MONOTONIC, &end);
  assert((end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec >= 2000000);

  long held = write(ends[1], bytes, sizeof bytes);
  assert(held > 0 && held < (long)sizeof bytes && write(ends[1], bytes, 1) == -1 && errno == EAGAIN);
  assert(fcntl(ends[0], F_SETFL, 0) == 0 && fcntl(ends[1], F_SETFL, 0) == 0);
  if (fork() == 0) _exit(write(ends[1], bytes, sizeof bytes) != sizeof bytes);
  close(ends[1]);
  for (long count; (count = read(ends[0], bytes, sizeof bytes)) != 0;) held -= count;
  assert(held == -(long)sizeof bytes && wait(NULL) > 0);
}

static void growing_mappings(void) {
  int fd = memfd_create("growing", 0);
  assert(ftruncate(fd, 4 * PAGE) == 0 && pwrite(fd, "z", 1, 3 * PAGE) == 1);
  char* first = mmap(NULL, 2 * PAGE, READ_WRITE, MAP_SHARED, fd, PAGE);
  first[PAGE] = 'y';
  assert(close(fd) == 0 && munmap(first, PAGE) == 0);
  char* grown = mremap(first + PAGE, PAGE, 2 * PAGE, MREMAP_MAYMOVE);
  assert(grown[0] == 'y' && grown[PAGE] == 'z' && mremap(grown, 2 * PAGE, PAGE, 0) == grown);
  assert(mremap(grown + PAGE, PAGE, 2 * PAGE, MREMAP_MAYMOVE) == MAP_FAILED && errno == EFAULT);
  char* own = mmap(NULL, PAGE, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  own[1] = 'x';
  own = mremap(own, PAGE, 3 * PAGE, MREMAP_MAYMOVE);
  assert(own[1] == 'x' && own[2 * PAGE] == 0 && posix_madvise(own, PAGE, POSIX_MADV_DONTNEED) == 0 &&
         own[1] == 'x');
}

static void counters(void) {
  eventfd_t count;
  int whole = eventfd(2, EFD_NONBLOCK), by_ones = eventfd(2, EFD_SEMAPHORE);
  assert(eventfd_write(whole, 3) == 0 && eventfd_read(whole, &count) == 0 && count == 5);
  assert(eventfd_read(whole, &count) == -1 && errno == EAGAIN && read(by_ones, &count, 4) == -1 &&
         errno == EINVAL);
  assert(eventfd_read(by_ones, &count) == 0 && count == 1);

  fd_set reading, writing;
  FD_ZERO(&reading);
  FD_SET(whole, &reading);
  FD_SET(by_ones, &reading);
  writing = reading;
  assert(select(by_ones + 1, &reading, &writing, NULL, NULL) == 3 && !FD_ISSET(whole, &reading));
  assert(eventfd_write(whole, UINT64_MAX - 1) == 0 && eventfd_write(whole, 1) == -1 && errno == EAGAIN);
  FD_CLR(by_ones, &writing);
  struct timeval time = {.tv_usec = 1000};
  assert(select(by_ones + 1, NULL, &writing, NULL, &time) == 0 && time.tv_usec == 0 &&
         !FD_ISSET(whole, &writing));
  assert(close(by_ones) == 0 && select(by_ones + 1, &reading, NULL, NULL, NULL) == -1 && errno == EBADF);
}

static void semaphore_sets(void) {
  int id = semget(IPC_PRIVATE, 2, 0600);
  unsigned short counts[2] = {1, 0};
  struct semid_ds set;
  assert(semctl(id, 0, SETALL, counts) == 0 && semctl(id, 0, IPC_STAT, &set) == 0);
  assert(set.sem_nsems == 2 && set.sem_otime == 0 && semctl(id, 2, GETVAL) == -1 && errno == EINVAL);
  struct sembuf both[2] = {{0, -1, 0}, {1, -1, IPC_NOWAIT}}, move[2] = {{0, -1, SEM_UNDO}, {1, 2, 0}};
  assert(semop(id, both, 2) == -1 && errno == EAGAIN && semctl(id, 0, GETVAL) == 1);
  if (fork() == 0) _exit(semop(id, move, 2));
  assert(wait(NULL) > 0 && semctl(id, 0, GETALL, counts) == 0 && counts[0] == 1 && counts[1] == 2);
  assert(semctl(id, 0, IPC_STAT, &set) == 0 && set.sem_otime != 0);
  assert(semtimedop(id, &(struct sembuf){1, 0, 0}, 1, &(struct timespec){.tv_nsec = 1000}) == -1 &&
         errno == EAGAIN);
  assert(semop(id, &(struct sembuf){2, 1, 0}, 1) == -1 && errno == EFBIG);
  assert(semop(id, &(struct sembuf){1, 32767, 0}, 1) == -1 && errno == ERANGE);
  assert(semctl(id, 0, SETVAL, -1) == -1 && errno == ERANGE && shmat(id + 1, NULL, 0) == (void*)-1);
  assert(semctl(id, 0, IPC_RMID) == 0 && semop(id, both, 1) == -1 && errno == EINVAL);
}

static void places(void) {
  char path[PATH_MAX], cut[] = "/dev/shm/";
  struct statfs device;
  struct statvfs room;
  assert(statfs("/dev/shm", &device) == 0 && device.f_type == TMPFS_MAGIC);
  assert(fstatvfs(memfd_create("room", 0), &room) == 0 && room.f_bsize == PAGE);
  assert(strcmp(realpath(".", NULL), getcwd(path, sizeof path)) == 0 && !getcwd(path, 1) && errno == ERANGE);
  assert(!realpath("/dev/shm/absent/..x", path) && errno == ENOENT);
  assert(strcmp(basename(cut), "shm") == 0 && strcmp(dirname(cut), "/dev") == 0 &&
         strcmp(dirname(cut + 1), ".") == 0);
  assert(fchown(memfd_create("owned", 0), -1, getegid()) == 0);

  pid_t child = fork();
  if (child == 0) _exit(0);
  snprintf(path, sizeof path, "/proc/%d", child);
  assert(access(path, F_OK) == 0 && wait(NULL) == child && access(path, F_OK) == -1 && errno == ENOENT);
}

static char handled[8];
static void handle_a(void) { strcat(handled, "a"); }
static void handle_b(void) { strcat(handled, "b"); }
static void handle_c(void) { strcat(handled, "c"); }

static void fork_handlers(void) {
  int status;
  assert(pthread_atfork(handle_a, handle_b, handle_c) == 0 && pthread_atfork(handle_b, NULL, handle_a) == 0);
  if (fork() == 0) _exit(strcmp(handled, "baca") != 0);
  assert(strcmp(handled, "bab") == 0 && wait(&status) > 0 && status == 0);
}

int main(void) {
  double_mapped_ring();
  private_pages();
  seals();
  devices();
  host_file();
  names();
  record_locks();
  full_pipe();
  growing_mappings();
  counters();
  semaphore_sets();
  places();
  fork_handlers();
  return 0;
}
