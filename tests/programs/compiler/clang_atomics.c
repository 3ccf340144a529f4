/* Atomic operations for which Clang's thread sanitizer has no hook, or leaves the instruction beside it. */
#include <assert.h>
#include <pthread.h>

static _Atomic __int128 wide;
static _Atomic double sum;
static int highest;
static unsigned lowest = 9;

static void* update(void* argument) {
  const int number = *(int*)argument;
  wide = (__int128)number << 64 | number;
  sum += number;
#ifdef __clang__
  __c11_atomic_fetch_sub(&sum, 0.25, __ATOMIC_RELAXED);
  __atomic_fetch_max(&highest, number, __ATOMIC_RELAXED);
  __atomic_fetch_min(&lowest, number, __ATOMIC_ACQ_REL);
#else
  sum -= 0.25;
  if (number == 2) highest = 2;
  if (number == 1) lowest = 1;
#endif
  return NULL;
}

int main(int argc, char** argv) {
  int numbers[] = {1, 2};
  pthread_t peer;
  pthread_create(&peer, NULL, update, &numbers[0]);
  update(&numbers[1]);
  const __int128 seen = wide;
  assert((long)seen == seen >> 64);
  /* With an argument, it reads too early. */
  if (argc > 1) assert(argv[1] != NULL && sum == 2.5);
  pthread_join(peer, NULL);
  assert(sum == 2.5 && highest == 2 && lowest == 1);
}
