/* Runs the two or three routines that the first argument names, each in a thread. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <time.h>

#define ROUTINE(name) static void name(void)
#define SCENARIO(name, ...) \
  if (strcmp(argv[1], name) == 0) return together(__VA_ARGS__), 0

typedef void (*Routine)(void);

static void* call(void* routine) {
  ((Routine)routine)();
  return NULL;
}

static void together(Routine first, Routine second, Routine third) {
  const Routine routines[] = {first, second, third};
  pthread_t threads[3];
  const int count = third ? 3 : 2;
  for (int i = 0; i < count; i++) pthread_create(&threads[i], NULL, call, (void*)routines[i]);
  for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
}

static sem_t bell;

static int takes_bell_within(long ms) {
  struct timespec end;
  clock_gettime(CLOCK_REALTIME, &end);
  end.tv_nsec += ms % 1000 * 1000000;
  end.tv_sec += ms / 1000 + end.tv_nsec / 1000000000;
  end.tv_nsec %= 1000000000;
  return sem_timedwait(&bell, &end) == 0;
}
