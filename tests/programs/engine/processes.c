/* fork, wait, kill and exit, and threads that outlive them. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/wait.h>

#include "scenarios.h"

struct shared {
  atomic_int step, pid, pair[2];
  int data;
};

static int global = 1;
static _Thread_local int local = 1;

static int status_of(pid_t child) {
  int status = 0;
  assert(waitpid(child, &status, 0) == child);
  return status;
}

static void wait_for_step(struct shared* s, int step) {
  while (s->step < step) continue;
}

SCENARIO(private_copies) {
  int on_stack = 1, *on_heap = malloc(sizeof(int));
  *on_heap = 1;
  const pid_t parent = getpid(), child = fork();
  const int own = child == 0 ? 2 : 3;
  assert(global + local + on_stack + *on_heap == 4);
  global = local = on_stack = *on_heap = own;
  s->step++;
  wait_for_step(s, 2);
  assert(global + local + on_stack + *on_heap == 4 * own);
  free(on_heap);
  if (child == 0) exit(getppid() == parent ? 7 : 1);
  assert(WEXITSTATUS(status_of(child)) == 7);
  assert(wait(NULL) == -1 && errno == ECHILD);
}

SCENARIO(grandchild) {
  if (fork() == 0) {
    global++;
    if (fork() == 0) {
      s->data = ++global;
      _exit(0);
    }
    wait(NULL);
    _exit(global);
  }
  int status = 0;
  wait(&status);
  assert(WEXITSTATUS(status) == 2 && s->data == 3 && global == 1);
}

SCENARIO(child_returns_from_main) {
  const pid_t child = fork();
  if (child != 0) assert(status_of(child) == 0);
}

SCENARIO(pipe_orders) {
  int ends[2];
  char byte = 0;
  assert(pipe(ends) == 0);
  if (fork() == 0) {
    s->data = 1;
    _exit(write(ends[1], "x", 1) != 1);
  }
  close(ends[1]);
  assert(read(ends[0], &byte, 1) == 1 && s->data == 1 && read(ends[0], &byte, 1) == 0);
}

SCENARIO(killed_while_waiting) {
  const pid_t child = fork();
  if (child == 0) wait_for_step(s, 1);
  kill(child, SIGKILL);
  assert(WTERMSIG(status_of(child)) == SIGKILL && kill(child, 0) == -1);
}

SCENARIO(killed_between_stores) {
  const pid_t child = fork();
  if (child == 0) {
    s->pair[0] = 1;
    s->pair[1] = 1;
    _exit(0);
  }
  kill(child, SIGKILL);
  status_of(child);
  assert(s->pair[0] == s->pair[1]);
}

SCENARIO(zombie_answers) {
  const pid_t child = fork();
  if (child == 0) _exit(0);
  while (kill(child, 0) == 0) continue;
}

SCENARIO(rank_is_reaped) {
  if (rank == 0) s->pid = getpid();
  PMI_Barrier();
  if (rank == 0) s->data = 1;
  while (rank == 1 && kill(s->pid, 0) == 0) continue;
  assert(s->data == 1);
}

SCENARIO(crash_while_spinning) {
  const pid_t child = fork();
  if (child == 0) {
    s->data = 1;
    s->pid = 1;
    while (!s->step && getppid() != 1) continue;
    _exit(0);
  }
  assert(waitpid(child, NULL, WNOHANG) != child || !s->pid);
  s->step = 1;
}

static void* fill(void* array) { return memset(array, 1, 64); }

static void let_a_thread_write_the_stack(void) {
  char array[64];
  pthread_t thread;
  pthread_create(&thread, NULL, fill, array);
  pthread_join(thread, NULL);
}

static void look_a_few_times(struct shared* s) {
  for (int look = 0; look < 5 && !s->step; look++) continue;
}

SCENARIO(counter_in_a_dead_frame) {
  let_a_thread_write_the_stack();
  look_a_few_times(s);
}

static void* leak_own_stack(void* unused) {
  int own = 0;
  void* volatile address = &own;
  return address;
}

SCENARIO(stack_of_ended_thread) {
  pthread_t thread;
  void* address = NULL;
  pthread_create(&thread, NULL, leak_own_stack, NULL);
  pthread_join(thread, &address);
  *(int*)address = 1;
}

static void* count_for_ever(void* argument) {
  for (struct shared* s = argument;;) s->step++;
}

static void* sleep_for_ever(void* unused) {
  for (;;) sleep(1);
}

static void* wait_for_ever(void* s) {
  wait_for_step(s, INT32_MAX);
  return NULL;
}

static void* store_pair(void* argument) {
  struct shared* s = argument;
  s->pair[0] = 1;
  s->pair[1] = 1;
  return NULL;
}

static void* exit_badly(void* unused) { exit(3); }

static pthread_t start(void* (*routine)(void*), struct shared* s) {
  pthread_t thread;
  assert(pthread_create(&thread, NULL, routine, s) == 0);
  return thread;
}

SCENARIO(exit_stops_threads) {
  start(count_for_ever, s);
  start(sleep_for_ever, s);
  start(wait_for_ever, s);
}

SCENARIO(thread_exits_process) { pthread_join(start(exit_badly, s), NULL); }

static void* set_word(void* word) {
  *(int*)word = 1;
  return NULL;
}

__attribute__((noinline)) static void lend_local(int races) {
  int word = 0;
  pthread_t peer;
  pthread_create(&peer, NULL, set_word, &word);
  if (races) word = 2;
  pthread_join(peer, NULL);
}

SCENARIO(race_on_childs_stack) {
  if (fork() == 0) {
    lend_local(1);
    _exit(0);
  }
  wait(NULL);
}

/* The racing local lies far below the one that was shared first. */
SCENARIO(race_deeper_on_stack) {
  lend_local(0);
  memset(__builtin_alloca(1 << 16), 0, s->pair[0] + 1);
  lend_local(1);
}

SCENARIO(fork_after_join) {
  pthread_join(start(store_pair, s), NULL);
  if (fork() == 0) _exit(0);
  wait(NULL);
}

SCENARIO(crash_stops_all_threads) {
  if (rank == 0) pthread_join(start(store_pair, s), NULL);
  PMI_Barrier();
  assert(s->pair[0] == s->pair[1]);
}

SCENARIO(exit_stops_writer) {
  if (rank == 0) {
    start(store_pair, s);
    exit(0);
  }
  PMI_Barrier();
  assert(s->pair[0] == s->pair[1]);
}

SCENARIOS(ENTRY(private_copies), ENTRY(grandchild), ENTRY(child_returns_from_main), ENTRY(pipe_orders),
          ENTRY(killed_while_waiting), ENTRY(killed_between_stores), ENTRY(zombie_answers),
          ENTRY(rank_is_reaped), ENTRY(crash_while_spinning), ENTRY(counter_in_a_dead_frame),
          ENTRY(stack_of_ended_thread), ENTRY(exit_stops_threads), ENTRY(thread_exits_process),
          ENTRY(race_on_childs_stack), ENTRY(race_deeper_on_stack), ENTRY(fork_after_join),
          ENTRY(crash_stops_all_threads), ENTRY(exit_stops_writer))
