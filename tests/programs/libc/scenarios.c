/* The C library under threads, faults and misuse, and what it says about the simulated machine.
 * The argument names the scenario. */
#define _GNU_SOURCE
#include <assert.h>
#include <err.h>
#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../choose.h"

static void in_two_threads(void* (*body)(void*)) {
  pthread_t other;
  pthread_create(&other, NULL, body, "other");
  body("first");
  pthread_join(other, NULL);
}

/* For --nodes 2 --cpus 3, with two ranks. */
static void machine(void) {
  char host[16];
  gethostname(host, sizeof host);
  assert(strcmp(host, atoi(getenv("PMI_RANK")) == 0 ? "node0" : "node1") == 0);
  cpu_set_t cpus;
  sched_getaffinity(0, sizeof cpus, &cpus);
  assert(sysconf(_SC_NPROCESSORS_ONLN) == 3 && CPU_COUNT(&cpus) == 3 && getuid() == 1000);
  CPU_CLR(0, &cpus);
  CPU_CLR(1, &cpus);
  assert(sched_setaffinity(0, sizeof cpus, &cpus) == 0 && sched_getcpu() == 2);
  assert(time(NULL) == 1700000000 && sleep(3600) == 0 && time(NULL) == 1700003600);
  assert(getchar() == EOF && getenv("SEEN") == NULL && setenv("SEEN", "1", 1) == 0 && rand() == 1804289383);
}

static void* print(void* name) {
  printf("%s\n", (char*)name);
  fputs(name, stderr);
  fflush(stdout);
  rand();
  return NULL;
}
static void output(void) { in_two_threads(print); }

static int counter;
static void* count_between_prints(void* name) {
  puts(name);
  ++counter;
  return print(name);
}
static void output_orders_nothing(void) { in_two_threads(count_between_prints); }

static FILE* log_file;
static void* log_line(void* name) {
  fprintf(log_file, "%s\n", (char*)name);
  return NULL;
}
static void shared_stream(void) {
  char text[16] = "";
  log_file = fdopen(memfd_create("log", 0), "w+");
  in_two_threads(log_line);
  rewind(log_file);
  assert(fread(text, 1, sizeof text, log_file) == 12);
  assert(strcmp(text, "first\nother\n") == 0 || strcmp(text, "other\nfirst\n") == 0);
}

static void* use_environment(void* name) {
  if (strcmp(name, "first") == 0) return getenv("NAME");
  setenv("NAME", name, 1);
  return NULL;
}
static void environment_race(void) { in_two_threads(use_environment); }

/* The child inherits buffered output and the state of rand, but not the kernel's random numbers. */
static void forked(void) {
  int ends[2];
  assert(pipe(ends) == 0 && dup2(ends[1], STDOUT_FILENO) == STDOUT_FILENO);
  uint32_t* drawn = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  srand(7);
  printf("x");
  if (fork() == 0) {
    drawn[0] = rand();
    drawn[1] = arc4random();
    exit(0);
  }
  wait(NULL);
  assert(drawn[0] == (uint32_t)rand() && drawn[1] != arc4random());
  fflush(stdout);
  char text[4];
  assert(read(ends[0], text, sizeof text) == 2);
}

static void closed_stream(void) {
  FILE* file = fdopen(memfd_create("log", 0), "w");
  fclose(file);
  fputs("late", file);
}

static void unterminated(void) { printf("%s", (char*)memset(malloc(4), 'x', 4)); }
static void other_locale(void) { setlocale(LC_ALL, "de_DE.UTF-8"); }
static void gives_up(void) { errx(3, "gave up after %d tries", 2); }

static void checked_malloc(void) {
  char* block = malloc(8);
  char* grown = block != NULL ? realloc(block, 16) : NULL;
  assert(grown != NULL || errno == ENOMEM);
  free(grown != NULL ? grown : block);
}
static void unchecked_malloc(void) { strcpy(malloc(8), "text"); }

static void resumed_sleep(void) {
  struct timespec left = {10, 0};
  while (nanosleep(&left, &left) != 0) assert(errno == EINTR);
  assert(time(NULL) == 1700000010);
}
static void trusted_sleep(void) {
  sleep(10);
  assert(time(NULL) == 1700000010);
}

static void torn_copy(void) {
  char* record = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (fork() == 0) {
    memcpy(record, "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx", 32);
    _exit(0);
  }
  wait(NULL);
  assert(record[0] == record[31]);
}

int main(int argc, char** argv) {
  assert(argc == 2);
  SCENARIO_OF(machine);
  SCENARIO_OF(output);
  SCENARIO_OF(output_orders_nothing);
  SCENARIO_OF(shared_stream);
  SCENARIO_OF(environment_race);
  SCENARIO_OF(forked);
  SCENARIO_OF(closed_stream);
  SCENARIO_OF(unterminated);
  SCENARIO_OF(other_locale);
  SCENARIO_OF(gives_up);
  SCENARIO_OF(checked_malloc);
  SCENARIO_OF(unchecked_malloc);
  SCENARIO_OF(resumed_sleep);
  SCENARIO_OF(trusted_sleep);
  SCENARIO_OF(torn_copy);
  abort();
}
