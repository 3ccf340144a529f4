/* Each case moves bytes that were never set, or data that looks like them, and decides nothing by the former.
 */
#include <assert.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))

struct padded {
  char tag;
  int value;
};
struct wide {
  char tag;
  double value;
  short more;
};
struct maybe {
  bool has_value;
  int value;
};

APART static void* hidden(void* pointer) {
  __asm__("" : "+r"(pointer));
  return pointer;
}
#define FRESH(type) ((type*)hidden(malloc(sizeof(type))))
#define AGAIN(pointer) ((__typeof__(pointer))hidden(pointer))

APART static struct padded bumped(struct padded item) {
  ++item.value;
  return item;
}
static void padding(void) {
  struct padded *item = FRESH(struct padded), copy;
  item->tag = 'a';
  item->value = 1;
  *item = bumped(*item);
  memcpy(&copy, item, sizeof copy);
  assert(copy.tag == 'a' && copy.value == 2 && memcmp(&copy, item, sizeof copy) == 0);

  int ends[2];
  assert(pipe(ends) == 0 && write(ends[1], item, sizeof *item) == sizeof *item);
  assert(read(ends[0], &copy, sizeof copy) == sizeof copy && copy.value == 2);
  assert(open("/dev/null", O_RDONLY) >= 0);
}

static void bit_fields(void) {
  struct bits {
    unsigned a : 1, b : 1, c : 5, d : 3;
    int e : 13;
    bool f : 1;
  }* bits = FRESH(struct bits), local;
  for (int value = 0; value < 2; ++value) {
    AGAIN(bits)->a = value;
    assert(AGAIN(bits)->a == value);
    AGAIN(bits)->d = 5;
    AGAIN(bits)->e = -3;
    local.b = value;
    local.f = true;
    assert(bits->a == value && bits->d == 5 && bits->e < 0 && AGAIN(&local)->b == value && local.f);
  }
}

APART static void merge(uint32_t* word, uint32_t bits, uint32_t mask) {
  *word = (*word & ~mask) | (bits & mask);
}
static void masks(void) {
  uint32_t* word = FRESH(uint32_t);
  merge(word, 0x1234, 0xff0 + (uintptr_t)hidden(NULL));
  assert((*AGAIN(word) >> 4 & 0xff) == 0x23);
}

static void unions(void) {
  union either {
    char narrow;
    long wide;
  }* either = FRESH(union either), copy;
  either->narrow = 7;
  copy = *AGAIN(either);
  assert(AGAIN(&copy)->narrow == 7);
}

APART static struct maybe nothing(void) {
  struct maybe* maybe = FRESH(struct maybe);
  maybe->has_value = false;
  return *AGAIN(maybe);
}
static void unused_member(void) {
  struct maybe maybe = nothing();
  if (maybe.has_value && maybe.value > 3 && maybe.value < 100) abort();
  struct maybe* kept = FRESH(struct maybe);
  kept->value = maybe.value + 1;
}

/* Every byte is data here, whichever the pattern is made of. */
static void every_value(void) {
  unsigned char *bytes = hidden(malloc(16)), local[16];
  for (int value = 0; value < 256; ++value) {
    memset(bytes, value, 16);
    memcpy(local, bytes, 16);
    uint64_t word = value * 0x0101010101010101u;
    assert(AGAIN(bytes)[3] == value && AGAIN(&local[0])[5] == value && *(uint64_t*)hidden(bytes) == word);
    assert(memcmp(bytes, local, 16) == 0 && strnlen((char*)local, 16) == (value != 0 ? 16 : 0));
  }
}

static void zeros(void) {
  long *small = calloc(4, sizeof(long)), *large = calloc(1 << 20, sizeof(long));
  long* mapped = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  assert(small[3] == 0 && large[1000] == 0 && mapped[7] == 0);
}

static int by_value(const void* left, const void* right) {
  return (((const struct wide*)left)->value > ((const struct wide*)right)->value) * 2 - 1;
}
static void library(void) {
  struct wide items[3];
  for (int index = 0; index < 3; ++index) items[index].value = 3 - index;
  qsort(items, 3, sizeof *items, by_value);
  char text[32];
  int number;
  snprintf(text, sizeof text, "%.1f", items[0].value);
  assert(sscanf(text, "%d", &number) == 1 && number == 1);
  jmp_buf back;
  if (setjmp(back) == 0) longjmp(back, 1);
  __asm__ volatile("mfence" ::: "memory");
}

static _Atomic struct padded* slot;
static pthread_mutex_t* lock;
static void* bump(void* unused) {
  pthread_mutex_lock(lock);
  struct padded old = atomic_load(slot);
  while (!atomic_compare_exchange_strong(slot, &old, bumped(old))) {
  }
  pthread_mutex_unlock(lock);
  return unused;
}
static void threads(void) {
  struct padded first;
  first.tag = 'a';
  first.value = 0;
  slot = malloc(sizeof *slot);
  atomic_store(slot, first);
  pthread_mutex_init(lock = malloc(sizeof *lock), NULL);
  pthread_t thread;
  pthread_create(&thread, NULL, bump, NULL);
  bump(NULL);
  pthread_join(thread, NULL);
  first = atomic_load(slot);
  assert(first.value == 2);
}

static void forked(void) {
  struct padded* own = FRESH(struct padded);
  struct padded* shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (fork() == 0) {
    own->value = 1;
    *shared = *own;
    _exit(0);
  }
  wait(NULL);
  assert(shared->value == 1);
}

int main(void) {
  padding();
  bit_fields();
  masks();
  unions();
  unused_member();
  every_value();
  zeros();
  library();
  forked();
  threads();
  return 0;
}
