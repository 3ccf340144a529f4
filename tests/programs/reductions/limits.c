/* THREADS threads do what the first argument names. The second, if any, names a fault that only some orders
 * of them show, so that a reduction must not apply. */
#include <assert.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <shmcheck.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <xmmintrin.h>

#ifndef THREADS
#define THREADS 3
#endif

struct node {
  struct node* below;
  int tries;
};

static const char *work, *fault = "";
static pthread_t handles[THREADS];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;
static atomic_int count, flag;
static _Atomic(struct node*) top;
static int data, slots[THREADS];
static char* page;

static int is(const char* name, const char* wanted) { return strcmp(name, wanted) == 0; }

/* No optimiser can tell the answer without the read. */
static void read_data(void) { assert(data < (int)strlen(work)); }

static void meet(intptr_t rank) {
  slots[rank] = 1;
  const int result = pthread_barrier_wait(&barrier);
  assert(result == 0 || result == PTHREAD_BARRIER_SERIAL_THREAD);
  assert(slots[(rank + 1) % THREADS] == 1);
}

static void elect(intptr_t rank) {
  if (pthread_barrier_wait(&barrier) != 0) assert(!is(fault, "first") || rank != 0);
}

static void close_log(void) { data = 1; }
static void use_log(void) { assert(data == 0); }

static void fill_slot(intptr_t rank) {
  if (rank == 0 && is(fault, "outside")) data = 1;
  pthread_mutex_lock(&mutex);
  ++slots[rank];
  if (is(fault, "order")) assert(rank != 0 || slots[1] == 0);
  if (is(fault, "commit") && rank == 0) mprotect(page, 1, PROT_READ | PROT_WRITE);
  if (is(fault, "commit") && rank == 1) *page = 1;
  if (is(fault, "action") && rank < 2) assert((signal(SIGPIPE, SIG_IGN) == SIG_DFL) == (rank == 0));
  if (is(fault, "atexit") && rank < 2) atexit(rank == 0 ? close_log : use_log);
  pthread_mutex_unlock(&mutex);
  if (rank == 1 && is(fault, "outside")) read_data();
}

static void tally(intptr_t rank) {
  if (rank == 0 && is(fault, "outside")) data = 1;
  atomic_fetch_add(&count, (int)rank + 1);
  if (rank == 1 && is(fault, "outside")) read_data();
  if (rank == 2 && is(fault, "partial")) assert(count != 5);
}

static void drop_reference(intptr_t rank) {
  slots[rank] = 1;
  if (atomic_fetch_add_explicit(&count, 1, memory_order_release) != THREADS - 1) return;
  if (!is(fault, "unfenced")) atomic_thread_fence(memory_order_acquire);
  for (int peer = 0; peer < THREADS; ++peer) assert(slots[peer] == 1);
  assert(!is(fault, "first") || rank != 0);
}

/* With each of these, the C library orders addresses where the program's own instructions do not. */
static int goes_down_in_bytes(const struct node* node) {
  const char *upper = (const char*)&node, *lower = (const char*)&node->below;
  return memcmp(upper + 4, lower + 4, 4) < 0;
}

static int goes_down_in_text(const struct node* node) {
  char upper[32], lower[32];
  snprintf(upper, sizeof upper, "%020lx", (long)node);
  snprintf(lower, sizeof lower, "%020lx", (long)node->below);
  return strcmp(upper, lower) < 0;
}

static uint32_t high_half(const struct node* node) {
  struct __attribute__((packed, aligned(8))) {
    uint32_t tag;
    union {
      const struct node* node;
      uint32_t halves[2];
    };
  } message = {0, {node}};
  return message.halves[1];
}

__attribute__((noinline)) static void look_at_addresses(const struct node* node) {
  if (is(fault, "address")) assert(node->below < node);
  if (is(fault, "memcmp")) assert(!goes_down_in_bytes(node));
  if (is(fault, "printf")) assert(!goes_down_in_text(node));
  if (is(fault, "ldiv")) assert(ldiv((long)node->below, 16).quot < ldiv((long)node, 16).quot);
  if (is(fault, "packed")) assert(high_half(node->below) < high_half(node));
  // Threads' blocks are 448 bytes apart, but for their slot.
  if (is(fault, "byte"))
    assert(node->below == NULL || (uint8_t)((uintptr_t)node - 448) == (uint8_t)(uintptr_t)node->below);
}

/* Inlined among arrays whose addresses escape, its spilled registers would seem to be live. */
__attribute__((noinline)) static void push(void) {
  struct node* const node = calloc(1, sizeof *node);
  const int counts_tries = is(fault, "tries");
  struct node* seen = NULL;
  if (counts_tries) {
    do {
      seen = top;
      ++node->tries;
    } while (!atomic_compare_exchange_strong(&top, &seen, node));
    assert(node->tries < THREADS);
    return;
  }
  do {
    seen = top;
    node->below = seen;
  } while (!atomic_compare_exchange_strong(&top, &seen, node));
  look_at_addresses(node);
}

static void* take_ticket(void) {
  const int ticket = atomic_fetch_add_explicit(&count, 1, memory_order_relaxed);
  if (is(fault, "self")) assert(ticket == 0 || !pthread_equal(pthread_self(), handles[0]));
  if (is(fault, "start") && ticket == THREADS - 1) assert(data == 1);
  if (is(fault, "flush") && ticket == 0) assert(_MM_GET_FLUSH_ZERO_MODE() == _MM_FLUSH_ZERO_OFF);
  if (is(fault, "assume")) shmcheck_assume(ticket != 0);
  if (is(fault, "join") && ticket == 0) data = 1;
  if (is(fault, "watch") && ticket == 0) flag = 1;
  return is(fault, "result") ? &slots[ticket] : NULL;
}

/* Without a sleeper, each turn of the waker's loop changes nothing. */
static void nudge(intptr_t rank) {
  if (rank == 1) {
    count = 1;
    syscall(SYS_futex, &flag, FUTEX_WAIT, 0, NULL);
    assert(flag == 1);
  } else if (rank == 0) {
    while (count == 0) syscall(SYS_futex, &flag, FUTEX_WAKE, INT_MAX);
    flag = 1;
    syscall(SYS_futex, &flag, FUTEX_WAKE, INT_MAX);
  }
}

static void pass_gate(intptr_t rank) {
  if (is(fault, "nudge")) return nudge(rank);
  if (is(fault, "lost") && rank == 0) {
    flag = 1;
    return;
  }
  if (is(fault, "lost")) {
    const int is_early = flag == 0;
    while (flag == 0) syscall(SYS_futex, &flag, FUTEX_WAIT, 0, NULL);
    return shmcheck_assume(!is_early);
  }
  if (rank != 0 && is(fault, "text")) {
    char text[64];
    syscall(SYS_futex, &flag, FUTEX_WAIT, 0, NULL);
    snprintf(text, sizeof text, "%m");
    assert(!is(text, "Success"));
    return;
  }
  if (rank != 0) {
    do syscall(SYS_futex, &flag, FUTEX_WAIT, 0, NULL);
    while (flag == 0);
    return;
  }
  if (is(fault, "early")) syscall(SYS_futex, &flag, FUTEX_WAKE, INT_MAX);
  flag = 1;
  if (!is(fault, "early")) syscall(SYS_futex, &flag, FUTEX_WAKE, is(fault, "one") ? 1 : INT_MAX);
}

static void* run(void* argument) {
  const intptr_t rank = (intptr_t)argument;
  if (is(work, "meet")) meet(rank);
  if (is(work, "elect")) elect(rank);
  if (is(work, "lock")) fill_slot(rank);
  if (is(work, "tally")) tally(rank);
  if (is(work, "release")) drop_reference(rank);
  if (is(work, "push")) push();
  if (is(work, "gate")) pass_gate(rank);
  return is(work, "ticket") ? take_ticket() : NULL;
}

int main(int argc, char** argv) {
  work = argv[1];
  if (argc > 2) fault = argv[2];
  const int are_alike = is(work, "push") || is(work, "ticket");
  page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  pthread_barrier_init(&barrier, NULL, is(fault, "crowd") ? THREADS - 1 : THREADS);
  for (intptr_t rank = 0; rank < THREADS; ++rank) {
    pthread_create(&handles[rank], NULL, run, are_alike ? NULL : (void*)rank);
    if (rank == 0 && is(fault, "start")) data = 1;
    if (rank == 1 && is(fault, "flush")) _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
  }
  for (int rank = 0; rank < THREADS; ++rank) {
    void* result = NULL;
    pthread_join(handles[rank], &result);
    if (rank == 0 && is(fault, "join")) read_data();
    if (rank == 0 && is(fault, "assume")) abort();
    if (rank == 0 && is(fault, "watch")) assert(flag == 1);
    if (rank == 0 && is(fault, "result")) assert(result == &slots[0]);
    if (rank == THREADS - 2 && is(fault, "crowd")) return 0;
  }
  return 0;
}
