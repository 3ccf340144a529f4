/* Directories, ioctl, membarrier, regular expressions and ThreadSanitizer's annotations. */
#include "common.h"

#include <dirent.h>
#include <linux/membarrier.h>
#include <regex.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

__attribute__((weak)) void AnnotateHappensBefore(const char* file, int line, const volatile void* address);
__attribute__((weak)) void AnnotateHappensAfter(const char* file, int line, const volatile void* address);

static int count_entries(const char* path, const char* prefix) {
  DIR* directory = opendir(path);
  int count = 0;
  for (const struct dirent* entry; (entry = readdir(directory)) != NULL;)
    count += strncmp(entry->d_name, prefix, strlen(prefix)) == 0;
  assert(closedir(directory) == 0);
  return count;
}

static void directories(void) {
  char path[] = "/tmp/shmcheck-XXXXXX", here[PATH_MAX];
  assert(mkdtemp(path) && count_entries("/tmp", path + strlen("/tmp/")) == 1);
  const int top = open(path, O_PATH | O_DIRECTORY);
  assert(mkdirat(top, "inner", 0700) == 0 && close(openat(top, "inner/a", O_CREAT | O_WRONLY, 0600)) == 0);
  assert(renameat(top, "inner/a", top, "b") == 0 && faccessat(top, "b", W_OK, 0) == 0);
  assert(fchdir(top) == 0 && strcmp(getcwd(here, sizeof here), path) == 0 && count_entries(".", "") == 4);
  assert(FAILS_WITH(ENOTDIR, chdir("b")) && FAILS_WITH(EINVAL, readlink("b", here, sizeof here)));
  assert(status_of(SPAWN(assert(chdir("inner") == 0 && count_entries("..", "b") == 1))) == 0);
  assert(unlink("b") == 0 && unlinkat(top, "inner", AT_REMOVEDIR) == 0 && rmdir(path) == 0);
  struct stat file;
  assert(FAILS_WITH(ENOENT, fstatat(top, "b", &file, 0)) && stat("/dev", &file) == 0 &&
         S_ISDIR(file.st_mode));
}

/* A listing may or may not have a name that is made at the same time. */
static void listed_while_made(void) {
  char name[64];
  sprintf(name, "/shmcheck-listed-%d", getpid());
  const pid_t child = SPAWN(shm_open(name, O_CREAT | O_RDWR, 0600));
  if (!is_wrong) status_of(child);
  assert(count_entries("/dev/shm", name + 1) == 1);
  shm_unlink(name);
}

static void odds_and_ends(void) {
  int ends[2], number = 1;
  assert(pipe(ends) == 0 && ioctl(ends[0], FIONBIO, &number) == 0 && FAILS_WITH(EAGAIN, get_byte(ends[0])));
  assert(write(ends[1], "abc", 3) == 3 && ioctl(ends[0], FIONREAD, &number) == 0 && number == 3);
  assert(ioctl(ends[0], FIOCLEX) == 0 && fcntl(ends[0], F_GETFD) == FD_CLOEXEC);
  assert(FAILS_WITH(ENOTTY, ioctl(ends[0], TIOCGWINSZ, &(struct winsize){0})));
  closefrom(ends[0]);
  assert(FAILS_WITH(EBADF, close(ends[1])));

  FILE* file = tmpfile();
  assert(fputs("42", file) >= 0 && fseek(file, 0, SEEK_SET) == 0 && fgetc(file) == '4');

  regex_t pattern;
  regmatch_t matches[2];
  assert(regcomp(&pattern, "(", REG_EXTENDED) == REG_EPAREN &&
         regcomp(&pattern, "a(b+)c", REG_EXTENDED) == 0);
  assert(regexec(&pattern, "xabbc", 2, matches, 0) == 0 && matches[1].rm_so == 2 && matches[1].rm_eo == 4);
  assert(regexec(&pattern, "ac", 0, NULL, 0) == REG_NOMATCH);
  regfree(&pattern);
}

static atomic_int flags[2];
static int data;

static void* raise_and_look(void* unused) {
  atomic_store_explicit(&flags[0], 1, memory_order_relaxed);
  atomic_signal_fence(memory_order_seq_cst);
  return atomic_load_explicit(&flags[1], memory_order_relaxed) ? &data : unused;
}

/* One thread's membarrier stands for a fence in every other. */
static void asymmetric_fence(void) {
  assert(syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0) == 0);
  const pthread_t thread = start(raise_and_look, NULL);
  atomic_store_explicit(&flags[1], 1, memory_order_relaxed);
  is_wrong ? atomic_thread_fence(memory_order_seq_cst)
           : (void)syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0);
  const int has_seen = atomic_load_explicit(&flags[0], memory_order_relaxed);
  assert(finish(thread) != NULL || has_seen);
}

static void* publish(void* unused) {
  data = 1;
  if (AnnotateHappensBefore) AnnotateHappensBefore(__FILE__, __LINE__, &flags[is_wrong]);
  atomic_store_explicit(&flags[0], 1, memory_order_relaxed);
  return unused;
}

static void annotated_order(void) {
  const pthread_t thread = start(publish, NULL);
  while (!atomic_load_explicit(&flags[0], memory_order_relaxed)) continue;
  if (AnnotateHappensAfter) AnnotateHappensAfter(__FILE__, __LINE__, &flags[0]);
  assert(data == 1);
  finish(thread);
}

static void lists_processors(void) {
  FILE* list = fopen("/sys/devices/system/cpu/possible", "r");
  int last = 0;
  fscanf(list, "0-%d", &last);
  assert(last + 1 == sysconf(_SC_NPROCESSORS_CONF));
  DIR* folder = opendir("/sys/devices/system/cpu");
  for (const struct dirent* entry; (entry = readdir(folder)) != NULL;)
    last -= sscanf(entry->d_name, "cpu%d", &(int){0}) == 1;
  assert(last == -1);
}

int main(int argc, char** argv) {
  is_wrong = argc > 2;
  SCENARIO_OF(directories);
  SCENARIO_OF(listed_while_made);
  SCENARIO_OF(odds_and_ends);
  SCENARIO_OF(asymmetric_fence);
  SCENARIO_OF(annotated_order);
  SCENARIO_OF(lists_processors);
  abort();
}
