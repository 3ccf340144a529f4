/* Threads that open descriptors at the same time, and the ways to depend on the numbers. */
#include "../sync/common.h"

#include <sys/select.h>

static int is_wrong;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void* write_under_lock(void* unused) {
  const int fd = memfd_create("log", 0);
  pthread_mutex_lock(&mutex);
  assert(write(fd, "x", 1) == 1);
  pthread_mutex_unlock(&mutex);
  return close(fd), unused;
}

static int kept[3];
static void* keep_own(void* index) {
  kept[(long)index] = memfd_create("own", 0);
  return close(kept[(long)index]), NULL;
}

static void* return_number(void* unused) {
  const long fd = dup(1);
  return close(fd), (void*)fd;
}

static void returned(void) {
  const pthread_t first = start(return_number, NULL), second = start(return_number, NULL);
  assert(finish(first) != finish(second));
}

static atomic_int latest;
static void* compare_with_latest(void* unused) {
  const int fd = dup(1);
  assert(atomic_exchange(&latest, fd) != fd);
  if (is_wrong) close(fd);
  return unused;
}

static void* close_again(void* unused) {
  const int fd = memfd_create("own", 0);
  assert(write(fd, "x", 1) == 1 && close(fd) == 0);
  return close(fd), unused;
}

static void* select_own(void* unused) {
  const int fd = dup(1);
  fd_set set;
  FD_ZERO(&set);
  FD_SET(fd, &set);
  assert(select(fd + 1, NULL, &set, NULL, NULL) == 1);
  return unused;
}

static void* replace_input(void* unused) { return assert(dup(1) == 0 || dup(1) > 2), unused; }
static void* expect_small(void* unused) { return assert(dup(1) < 5), unused; }

int main(int argc, char** argv) {
  is_wrong = argc > 2;
  SCENARIO("locked", together(write_under_lock, write_under_lock, write_under_lock));
  SCENARIO("kept", together(keep_own, keep_own, keep_own));
  SCENARIO("kept_and_compared", (together(keep_own, keep_own, NULL), assert(kept[0] != kept[1])));
  SCENARIO_OF(returned);
  SCENARIO("latest", together(compare_with_latest, compare_with_latest, NULL));
  SCENARIO("close_again", together(close_again, write_under_lock, NULL));
  SCENARIO("select", together(select_own, select_own, NULL));
  SCENARIO("input", (close(0), together(replace_input, replace_input, NULL), assert(write(0, "", 0) == 0)));
  SCENARIO("small", together(expect_small, expect_small, is_wrong ? expect_small : NULL));
  abort();
}
