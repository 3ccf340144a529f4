/* A lease: the holder writes, then checks that its lease still ran; a successor waits for the lease to end,
 * then reads. The host has one clock, so a write made in time is seen. -DCHECK_FIRST checks before it writes.
 */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

static atomic_int record;
static long lease_end_ns;
static int in_time;

static long now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000L + now.tv_nsec;
}

static void* holder(void* unused) {
#ifdef CHECK_FIRST
  in_time = now_ns() < lease_end_ns;
  atomic_store(&record, 1);
#else
  atomic_store(&record, 1);
  in_time = now_ns() < lease_end_ns;
#endif
  return unused;
}

int main(void) {
  pthread_t thread;
  lease_end_ns = now_ns() + 10000000;
  pthread_create(&thread, NULL, holder, NULL);
  usleep(20000);
  int expired = now_ns() > lease_end_ns;
  int seen = atomic_load(&record);
  pthread_join(thread, NULL);
  if (expired && in_time) assert(seen);
  return 0;
}
