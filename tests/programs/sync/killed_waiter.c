/* A publisher announces two items. One subscriber is killed while it waits for the first; another waits
 * for the second. With `condition`, the second broadcast can block for ever in glibc 2.36, although the
 * mutex is robust (kogmo-rtdb, issue 2). With `futex` the kernel keeps the waiters, and forgets dead ones. */
#include "common.h"

#include <signal.h>
#include <sys/wait.h>

static struct shared {
  pthread_mutex_t mutex;
  pthread_cond_t condition;
  atomic_int items, subscribers;
} * world;

static int uses_futex;

static void repair(int error) {
  if (error == EOWNERDEAD) pthread_mutex_consistent(&world->mutex);
}

static void wait_for_more_than(int items) {
  if (!uses_futex) {
    repair(pthread_cond_wait(&world->condition, &world->mutex));
    return;
  }
  pthread_mutex_unlock(&world->mutex);
  futex(&world->items, FUTEX_WAIT, items, NULL, 0);
  repair(pthread_mutex_lock(&world->mutex));
}

/* Returns once the subscriber has begun to wait. */
static pid_t subscribe(void) {
  const int items = world->items;
  const pid_t child = fork();
  if (child == 0) {
    repair(pthread_mutex_lock(&world->mutex));
    world->subscribers++;
    while (world->items == items) wait_for_more_than(items);
    pthread_mutex_unlock(&world->mutex);
    _exit(0);
  }
  while (world->subscribers == items) continue;
  repair(pthread_mutex_lock(&world->mutex));
  pthread_mutex_unlock(&world->mutex);
  usleep(20000);
  return child;
}

static void publish(void) {
  repair(pthread_mutex_lock(&world->mutex));
  world->items++;
  uses_futex ? futex(&world->items, FUTEX_WAKE, INT_MAX, NULL, 0) : pthread_cond_broadcast(&world->condition);
  pthread_mutex_unlock(&world->mutex);
}

static void serve(int reinitialises) {
  world = mmap(NULL, sizeof *world, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  init_mutex(&world->mutex, PTHREAD_MUTEX_NORMAL, PTHREAD_PROCESS_SHARED, PTHREAD_MUTEX_ROBUST);
  init_condition(&world->condition, PTHREAD_PROCESS_SHARED, CLOCK_REALTIME);
  const pid_t victim = subscribe();
  kill(victim, SIGKILL);
  waitpid(victim, NULL, 0);
  if (reinitialises) init_condition(&world->condition, PTHREAD_PROCESS_SHARED, CLOCK_REALTIME);
  publish();
  const pid_t survivor = subscribe();
  publish();
  waitpid(survivor, NULL, 0);
}

int main(int argc, char** argv) {
  SCENARIO("condition", serve(0));
  SCENARIO("reinitialised", serve(1));
  SCENARIO("futex", (uses_futex = 1, serve(0)));
  abort();
}
