/* Makes the file, descriptor and System V calls that its arguments spell, and prints each result.
 *
 * Usage: interpreter SHM_PREFIX FOLDER KEY CALL...
 * It touches only names under that prefix, that folder and that System V key, and removes them. */
#define _GNU_SOURCE
#include <poll.h>
#include <sys/file.h>
#include <sys/shm.h>
#include <sys/uio.h>

#include "interpret.h"

enum { SHM_NAMES = 2, DIRECTORY = 4, PATHS = 6, SLOTS = 2, PAGE = 4096 };

static char shm_names[SHM_NAMES][256];
static char paths[PATHS][1024];
static key_t key;

static struct {
  char* address;
  int shared;
} mappings[SLOTS];
static char* attachments[SLOTS];

static void show_bytes(long count, const char* bytes) {
  for (long index = 0, shown = show(count); index < shown; index++) say(" %x", bytes[index]);
}

static void show_status(int result, const struct stat* file) {
  if (show(result) < 0) return;
  say(" mode %o", file->st_mode);
  if (S_ISREG(file->st_mode)) say(" size %ld links %ld", (long)file->st_size, (long)file->st_nlink);
}

/* A directory stays searchable, since the simulator does not check that right. */
static mode_t mode_for(int status, const struct stat* file, mode_t mode) {
  return status == 0 && S_ISDIR(file->st_mode) ? mode | 0500 : mode;
}

static void map(int slot, int descriptor, int protection, int flags) {
  char* address = mmap(NULL, PAGE, protection, flags, descriptor, 0);
  if (show(address == MAP_FAILED ? -1 : 0) < 0) return;
  if (mappings[slot].address) munmap(mappings[slot].address, PAGE);
  mappings[slot].address = address;
  mappings[slot].shared = flags == MAP_SHARED;
  struct stat file;
  if (fstat(descriptor, &file) != 0 || file.st_size < 2) return;
  say(" %x %x", address[0], address[1]);
  if (protection & PROT_WRITE) address[1]++;
}

static void lock(int descriptor, int command, int type, int range) {
  struct flock request = {.l_type = type, .l_start = range / 10, .l_len = range % 10 - 2};
  /* Which of several obstacles is reported is not specified. */
  if (show(fcntl(descriptor, command, &request)) == 0) say(request.l_type == F_UNLCK ? " free" : " held");
}

/* Moves many bytes through a pipe. Each has a value of its own, so the sum shows which ones were read. */
static void move_many(int descriptor, long count, int writes) {
  static unsigned char bytes[17 * PAGE];
  static unsigned char next;
  for (long index = 0; writes && index < count; index += 61) bytes[index] = next++;
  const long moved = show(writes ? write(descriptor, bytes, count) : read(descriptor, bytes, count));
  unsigned sum = 0;
  for (long index = 0; index < moved; index += 7) sum = sum * 31 + bytes[index];
  say(" %x", sum);
}

static int last_segment(void) {
  return record->segment_count ? record->segments[record->segment_count - 1] : -1;
}

static void get_segment(int is_private, size_t size, int flags) {
  int id = shmget(is_private ? IPC_PRIVATE : key, size, flags);
  if (show(id < 0 ? -1 : id == last_segment()) >= 0) record->segments[record->segment_count++] = id;
}

static void detach(int slot) {
  if (attachments[slot]) show(shmdt(attachments[slot]));
  attachments[slot] = NULL;
}

static void attach(int slot, int flags) {
  char* address = shmat(last_segment(), NULL, flags);
  if (show(address == (char*)-1 ? -1 : 0) < 0) return;
  say(" %x", address[0]);
  if (flags == 0) address[0]++;
  detach(slot);
  attachments[slot] = address;
}

static void show_segment(void) {
  struct shmid_ds segment;
  if (show(shmctl(last_segment(), IPC_STAT, &segment)) < 0) return;
  say(" mode %o size %zu attached %lu", segment.shm_perm.mode, segment.shm_segsz, segment.shm_nattch);
}

static void perform(const char* call, long a, long b, long c, long d) {
  char bytes[16] = "abcdefghijklmno";
  struct iovec parts[] = {{bytes + 8, 2}, {bytes, 3}};
  struct pollfd entry = {.fd = a, .events = POLLIN | POLLOUT};
  struct stat file;
  int ends[2];
  if (IS("shm_open"))
    show(shm_open(shm_names[a], b, c));
  else if (IS("shm_unlink"))
    show(shm_unlink(shm_names[a]));
  else if (IS("open"))
    show(open(paths[a], b, c));
  else if (IS("unlink"))
    show(unlink(paths[a]));
  else if (IS("remove"))
    show(remove(paths[a]));
  else if (IS("mkdir"))
    show(mkdir(paths[DIRECTORY], a));
  else if (IS("rmdir"))
    show(rmdir(paths[a]));
  else if (IS("link"))
    show(link(paths[a], paths[b]));
  else if (IS("rename"))
    show(renameat2(AT_FDCWD, paths[a], AT_FDCWD, paths[b], c));
  else if (IS("stat"))
    show_status(stat(paths[a], &file), &file);
  else if (IS("access"))
    show(access(paths[a], b));
  else if (IS("chmod"))
    show(chmod(paths[a], mode_for(stat(paths[a], &file), &file, b)));
  else if (IS("truncate"))
    show(truncate(paths[a], b));
  else if (IS("umask"))
    show(umask(a));
  else if (IS("memfd_create"))
    show(memfd_create("memory", a));
  else if (IS("pipe"))
    show(pipe2(ends, O_NONBLOCK) < 0 ? -1 : ends[0] * 100 + ends[1]);
  else if (IS("close"))
    show(close(a));
  else if (IS("dup"))
    show(dup(a));
  else if (IS("dup2"))
    show(dup2(a, b));
  else if (IS("fcntl"))
    show(fcntl(a, b, c));
  else if (IS("fstat"))
    show_status(fstat(a, &file), &file);
  else if (IS("fchmod"))
    show(fchmod(a, mode_for(fstat(a, &file), &file, b)));
  else if (IS("ftruncate"))
    show(ftruncate(a, b));
  else if (IS("fallocate"))
    show(fallocate(a, b, c, d));
  else if (IS("read"))
    show_bytes(read(a, bytes, b), bytes);
  else if (IS("pread"))
    show_bytes(pread(a, bytes, b, c), bytes);
  else if (IS("readv"))
    show_bytes(readv(a, parts, 2) < 0 ? -1 : 10, bytes);
  else if (IS("write"))
    show(write(a, bytes + b, b));
  else if (IS("pwrite"))
    show(pwrite(a, bytes + b, b, c));
  else if (IS("writev"))
    show(writev(a, parts, 2));
  else if (IS("fill") || IS("drain"))
    move_many(a, b, IS("fill"));
  else if (IS("lseek"))
    show(fstat(a, &file) == 0 && S_ISDIR(file.st_mode) ? 0 : lseek(a, b, c));
  else if (IS("poll"))
    show(poll(&entry, 1, 0) < 0 ? -1 : entry.revents);
  else if (IS("flock"))
    show(flock(a, b | LOCK_NB));
  else if (IS("lock"))
    lock(a, b, c, d);
  else if (IS("mmap"))
    map(a, b, c, d);
  else if (IS("mprotect") && mappings[a].shared)
    show(mprotect(mappings[a].address, PAGE, b));
  else if (IS("munmap") && mappings[a].address)
    show(munmap(mappings[a].address, PAGE)), memset(&mappings[a], 0, sizeof *mappings);
  else if (IS("shmget"))
    get_segment(a, b, c);
  else if (IS("shmat"))
    attach(a, b);
  else if (IS("shmdt"))
    detach(a);
  else if (IS("shm_status"))
    show_segment();
  else if (IS("shm_remove"))
    show(shmctl(last_segment(), IPC_RMID, NULL));
  else
    say(" skipped");
}

int main(int count, char** arguments) {
  if (count < 4 || count > MOST_CALLS) return 2;
  static const char* const in_folder[PATHS] = {[SHM_NAMES] = "a", "b", "d", "d/inside"};
  for (int index = 0; index < PATHS; index++) {
    if (index < SHM_NAMES) {
      snprintf(shm_names[index], sizeof *shm_names, "/%s-%d", arguments[1], index);
      snprintf(paths[index], sizeof *paths, "/dev/shm%s", shm_names[index]);
    } else {
      snprintf(paths[index], sizeof *paths, "%s/%s", arguments[2], in_folder[index]);
    }
  }
  /* A key that someone else has must be left alone. */
  for (key = atoi(arguments[3]); shmget(key, 0, 0) >= 0 || errno != ENOENT;) key++;
  start_interpreter();

  interpret(arguments + 4, count - 4);

  chmod(paths[DIRECTORY], 0700);
  for (int index = PATHS - 1; index >= 0; index--) remove(paths[index]);
  for (int index = 0; index < record->segment_count; index++) shmctl(record->segments[index], IPC_RMID, NULL);
  return end_interpreter();
}
