/* Two mappings of the same bytes in one process. A second argument removes the one that is in use. */
#include "../sync/common.h"

enum { PAGE = 4096 };
static int fd, is_wrong;

static int* map(int protection) { return mmap(NULL, PAGE, protection, MAP_SHARED, fd, 0); }

static void* read_own(void* unused) {
  int* view = map(PROT_READ);
  assert(*view == 0);
  return munmap(view, PAGE), unused;
}

static void* add_to_own(void* unused) {
  int* view = map(PROT_READ | PROT_WRITE);
  atomic_fetch_add((atomic_int*)view, 1);
  return munmap(view, PAGE), unused;
}

static void* read_given(void* view) { return assert(*(int*)view == 0), NULL; }
static void* remove_given(void* view) { return munmap(view, PAGE), NULL; }

static void given(int protection) {
  int *first = map(protection), *second = map(PROT_READ | PROT_WRITE);
  const pthread_t reader = start(read_given, first);
  finish(start(remove_given, is_wrong ? first : second));
  finish(reader);
}

int main(int argc, char** argv) {
  is_wrong = argc > 2;
  fd = memfd_create("twins", 0);
  ftruncate(fd, PAGE);
  SCENARIO("read_own", together(read_own, read_own, NULL));
  SCENARIO("add_to_own", together(add_to_own, add_to_own, NULL));
  SCENARIO("given", given(PROT_READ | PROT_WRITE));
  SCENARIO("given_read_only", given(PROT_READ));
  abort();
}
