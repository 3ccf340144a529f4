/* Runs a program of tests/oracle/reduction_test.cpp: `reduction_interpreter PARTIES MAIN THREAD...`. As
 * several ranks, it runs one THREAD in each and no MAIN. Threads with the same code start alike.
 *
 * An instruction has three letters: what it does, on which of two things, and a memory order. A mark for each
 * thread has its code's number and all that it has seen. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <pmi.h>
#include <pthread.h>
#include <shmcheck.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MaxThreads = 4 };

struct world {
  atomic_int words[2], arrived, phase;
  _Atomic(int*) pointer;
  int plain[2], slots[MaxThreads + 1];
  pthread_mutex_t mutexes[2];
  pthread_barrier_t barrier;
};

struct thread {
  const char* next;
  int number, last, length, sense;
  int* note;
  char mark[40];
};

static struct world own_world, *world = &own_world;
static int parties, spawned, joined;
static char** codes;
static pthread_t handles[MaxThreads];

static void see(struct thread* self, int value) {
  self->last = value;
  self->mark[self->length++] = (char)('a' + (unsigned)value % 26);
}

static void meet_by_hand(struct thread* self, int order) {
  self->sense = !self->sense;
  if (atomic_fetch_add_explicit(&world->arrived, 1, order) == parties - 1) {
    atomic_store_explicit(&world->arrived, 0, memory_order_relaxed);
    atomic_store_explicit(&world->phase, self->sense, memory_order_release);
  } else {
    while (atomic_load_explicit(&world->phase, memory_order_acquire) != self->sense) {
    }
  }
}

/* The note is overwritten in each turn, counts the turns, or is left alone by a turn that finds 1. */
#define RETRY(NOTE)                                                                                      \
  for (int seen, expected;;) {                                                                           \
    seen = expected = atomic_load_explicit(word, memory_order_relaxed);                                  \
    NOTE;                                                                                                \
    if (atomic_compare_exchange_strong_explicit(word, &expected, seen + 1, order, memory_order_relaxed)) \
      break;                                                                                             \
  }                                                                                                      \
  see(self, *note)

static void retry(struct thread* self, char how, atomic_int* word, int order) {
  int* const note = self->note;
  if (how == 'c') {
    RETRY(*note = seen);
  } else if (how == 'C') {
    RETRY(*note += 1);
  } else {
    RETRY(if (seen != 1)* note = seen);
  }
}

static long futex(atomic_int* word, int operation, int value) {
  return syscall(SYS_futex, word, operation, value, NULL, NULL, 0);
}

static void use_futex(struct thread* self, char how, atomic_int* word, int order) {
  if (how == 'v') {
    while (atomic_load_explicit(word, order) == 0) futex(word, FUTEX_WAIT, 0);
  } else if (how == 'V') {
    futex(word, FUTEX_WAIT, 0);
    see(self, atomic_load_explicit(word, order));
  } else if (how == 'u') {
    see(self, futex(word, FUTEX_WAIT, 0) == 0);
  } else if (how == 'h') {
    errno = 0;
    futex(word, FUTEX_WAIT, 0);
    atomic_thread_fence(memory_order_seq_cst);
    see(self, errno == 0);
  } else if (how == 'N') {
    see(self, (int)futex(word, FUTEX_WAKE, INT_MAX));
  } else {
    futex(word, FUTEX_WAKE, how == 'W' ? INT_MAX : 1);
  }
}

static void* run(void* code);

static void spawn(void) {
  int first = 0;
  while (strcmp(codes[first], codes[spawned]) != 0) ++first;
  if (pthread_create(&handles[spawned++], NULL, run, &codes[first]) != 0) _exit(0);
}

static void join(struct thread* self, int takes_result) {
  void* result = NULL;
  pthread_join(handles[joined++], &result);
  if (takes_result) see(self, (int)(intptr_t)result);
}

static void use_identity(struct thread* self, char how) {
  if (how == 'I') see(self, pthread_equal(pthread_self(), handles[0]));
  if (how == 'H') see(self, (int)((uintptr_t)self->note >> 36) % 2);
  if (how == 'A') see(self, atomic_exchange(&world->pointer, self->note) < self->note);
  if (how == 'E') see(self, atomic_exchange(&world->pointer, self->note) == NULL);
}

static void step(struct thread* self) {
  const char* const instruction = self->next;
  if (*instruction == '\0') return;
  self->next += 3;
  const int which = instruction[1] - '0';
  const int order = instruction[2] - '0';
  atomic_int* const word = &world->words[which];
  pthread_mutex_t* const mutex = &world->mutexes[which];
  switch (instruction[0]) {
    case 'l': see(self, atomic_load_explicit(word, order)); break;
    case 's': atomic_store_explicit(word, 1, order); break;
    case '0': atomic_store_explicit(word, 0, order); break;
    case 'f': see(self, atomic_fetch_add_explicit(word, 1, order)); break;
    case 'a': atomic_fetch_add_explicit(word, 1, order); break;
    case 'd': atomic_fetch_sub_explicit(word, 2, order); break;
    case 'o': atomic_fetch_or_explicit(word, 1 << self->number, order); break;
    case 'x': atomic_fetch_xor_explicit(word, 3, order); break;
    case 'k':
      if (atomic_fetch_add_explicit(word, 1, order) == parties - 1) {
        see(self, 1);
      } else {
        see(self, 0);
      }
      break;
    case 'w':
      while (atomic_load_explicit(word, order) == 0) {
      }
      break;
    case 'F': atomic_thread_fence(order); break;
    case 'B': meet_by_hand(self, order); break;
    case 'b': pthread_barrier_wait(&world->barrier); break;
    case 'e': see(self, pthread_barrier_wait(&world->barrier) != 0); break;
    case 'L': pthread_mutex_lock(mutex); break;
    case 'U': pthread_mutex_unlock(mutex); break;
    case 'T':
      see(self, pthread_mutex_trylock(mutex) == 0);
      if (self->last) pthread_mutex_unlock(mutex);
      break;
    case 'r': see(self, world->plain[which]); break;
    case 'p': world->plain[which] = world->plain[which] * 2 + self->number; break;
    case 'q': world->slots[self->number] += 1; break;
    case 'Q': see(self, world->slots[which + 1]); break;
    case 'c':
    case 'C':
    case 'n': retry(self, instruction[0], word, order); break;
    case 'v':
    case 'V':
    case 'u':
    case 'h':
    case 'N':
    case 'W':
    case 'O': use_futex(self, instruction[0], word, order); break;
    case 'z': usleep(10); break;
    case '?': self->next += self->last == 0 ? 3 : 0; break;
    case '!': self->next += self->last != 0 ? 3 : 0; break;
    case 'S': spawn(); break;
    case 'J': join(self, which); break;
    default: use_identity(self, instruction[0]);
  }
}

/* No loop, so that each instruction is a place of its own. */
static void four_steps(struct thread* self) { step(self), step(self), step(self), step(self); }

static int interpret(const char* code, int number) {
  struct thread self = {.next = code + 1, .number = number, .length = 1, .note = calloc(1, sizeof(int))};
  if (self.note == NULL) _exit(0);
  self.mark[0] = (char)('0' + number);
  four_steps(&self), four_steps(&self), four_steps(&self), four_steps(&self), four_steps(&self);
  shmcheck_reached(self.mark);
  return *code == '=' ? self.last : 0;
}

/* A code begins with `=` if its thread returns what it saw last. */
static void* run(void* code) {
  return (void*)(intptr_t)interpret(*(char**)code, 1 + (int)((char**)code - codes));
}

static void set_up(int sharing) {
  pthread_mutexattr_t mutex;
  pthread_mutexattr_init(&mutex);
  pthread_mutexattr_setpshared(&mutex, sharing);
  for (int index = 0; index < 2; ++index) pthread_mutex_init(&world->mutexes[index], &mutex);
  pthread_barrierattr_t barrier;
  pthread_barrierattr_init(&barrier);
  pthread_barrierattr_setpshared(&barrier, sharing);
  pthread_barrier_init(&world->barrier, &barrier, parties);
}

static int attach(int rank) {
  int file = rank == 0 ? shm_open("/world", O_CREAT | O_RDWR, 0600) : -1;
  if (rank == 0 && (file < 0 || ftruncate(file, sizeof *world) != 0)) return 0;
  if (rank != 0 && (PMI_Barrier() != PMI_SUCCESS || (file = shm_open("/world", O_RDWR, 0)) < 0)) return 0;
  world = mmap(NULL, sizeof *world, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (world == MAP_FAILED) return 0;
  if (rank == 0) set_up(PTHREAD_PROCESS_SHARED);
  return rank != 0 || PMI_Barrier() == PMI_SUCCESS;
}

int main(int argc, char** argv) {
  if (argc < 4 || argc > 3 + MaxThreads) return 2;
  parties = argv[1][0] - '0';
  codes = argv + 3;
  if (argv[2][0] != '\0') {
    set_up(PTHREAD_PROCESS_PRIVATE);
    return interpret(argv[2], 0);
  }
  int was_spawned = 0;
  int rank = 0;
  PMI_Init(&was_spawned);
  PMI_Get_rank(&rank);
  if (attach(rank)) interpret(codes[rank], 1 + rank);
  return 0;
}
