/* Runs a program of tests/oracle/program.hpp: `interpreter threads|processes CODE...`, one CODE a thread.
 *
 * A thread tells what the graph cannot show by storing it in its own word of `reports`: first its
 * number, then the result of each futex call, and last a digest of its plain reads. */
#include <fcntl.h>
#include <linux/futex.h>
#include <pmi.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MaxThreads = 4 };

struct instruction {
  char operation, location, order, failure_order, operand, expected;
};

static struct world {
  int words[3];
  int data[2];
  int reports[MaxThreads];
  pthread_mutex_t mutex;
} own_world;

struct thread {
  struct world* world;
  const struct instruction* next;
  int number, futex_flags;
  int last, digest, skips, holds_mutex;
};

static void report(struct thread* self, int value) {
  __atomic_store_n(&self->world->reports[self->number], value, __ATOMIC_RELAXED);
}

static int compare_exchange(int* word, int expected, int desired, int success, int failure) {
  __atomic_compare_exchange_n(word, &expected, desired, 0, success, failure);
  return expected;
}

static __attribute__((noinline)) void step(struct thread* self) {
  if (self->next->operation == '\0') return;
  const struct instruction* now = self->next++;
  if (self->skips > 0) {
    --self->skips;
    return;
  }
  struct world* world = self->world;
  const int location = now->location - '0';
  const int order = now->order - '0';
  const int failure = now->failure_order - '0';
  const int operand = now->operand - '0';
  const int expected = now->expected - '0';
  int* word = &world->words[location];
  int last = self->last;
  switch (now->operation) {
    case 'r': last = __atomic_load_n(word, order); break;
    case 'w': __atomic_store_n(word, operand, order); break;
    case 'x': last = __atomic_exchange_n(word, operand, order); break;
    case 'a': last = __atomic_fetch_add(word, operand, order); break;
    case 'c': last = compare_exchange(word, expected, operand, order, failure); break;
    case 'f': __atomic_thread_fence(order); break;
    case 'i': self->skips = last == expected ? 0 : operand; break;
    case 'E':
      do last = __atomic_load_n(word, order);
      while (last != expected);
      break;
    case 'N':
      do last = __atomic_load_n(word, order);
      while (last == expected);
      break;
    case 'X':
      do last = __atomic_exchange_n(word, operand, order);
      while (last != expected);
      break;
    case 'C':
      do last = compare_exchange(word, expected, operand, order, failure);
      while (last != expected);
      break;
    case 'l': self->holds_mutex = pthread_mutex_lock(&world->mutex) == 0; break;
    case 't':
      last = pthread_mutex_trylock(&world->mutex) != 0;
      self->holds_mutex |= !last;
      break;
    case 'u':
      if (self->holds_mutex) pthread_mutex_unlock(&world->mutex);
      self->holds_mutex = 0;
      break;
    case 's':
      last = syscall(SYS_futex, word, FUTEX_WAIT | self->futex_flags, expected, NULL, NULL, 0) != 0;
      report(self, last);
      break;
    case 'k':
      last = (int)syscall(SYS_futex, word, FUTEX_WAKE | self->futex_flags, operand, NULL, NULL, 0);
      report(self, last);
      break;
    case 'p': self->digest = self->digest * 4 + world->data[location]; break;
    case 'q': world->data[location] = operand; break;
    default: abort();
  }
  self->last = last;
}

static void* run(void* thread) {
  struct thread* self = thread;
  report(self, self->number);
  /* Not a loop: as in compiled code, each instruction has a call site of its own. */
  step(self), step(self), step(self), step(self), step(self), step(self), step(self), step(self);
  if (self->next->operation != '\0') abort();
  report(self, self->digest);
  return NULL;
}

static int run_threads(int count, char** codes) {
  pthread_t handles[MaxThreads];
  struct thread threads[MaxThreads];
  for (int number = 0; number < count; ++number) {
    threads[number] =
        (struct thread){&own_world, (const struct instruction*)codes[number], number, FUTEX_PRIVATE_FLAG};
    if (pthread_create(&handles[number], NULL, run, &threads[number]) != 0) return 1;
  }
  for (int number = 0; number < count; ++number) pthread_join(handles[number], NULL);
  return 0;
}

static struct world* map_world(int flags) {
  const int fd = shm_open("/oracle", O_RDWR | flags, 0600);
  if (fd < 0 || (flags != 0 && ftruncate(fd, sizeof(struct world)) != 0)) abort();
  struct world* world = mmap(NULL, sizeof *world, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (world == MAP_FAILED) abort();
  return world;
}

static int run_process(char** codes) {
  struct thread self = {0};
  int spawned;
  PMI_Init(&spawned);
  PMI_Get_rank(&self.number);
  if (self.number == 0) {
    self.world = map_world(O_CREAT | O_EXCL);
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(&self.world->mutex, &attributes);
  }
  PMI_Barrier();
  if (self.number != 0) self.world = map_world(0);
  PMI_Barrier();
  if (self.number == 0) shm_unlink("/oracle");
  self.next = (const struct instruction*)codes[self.number];
  run(&self);
  return PMI_Finalize();
}

int main(int argc, char** argv) {
  if (argc < 3 || argc > 2 + MaxThreads) return 2;
  return argv[1][0] == 't' ? run_threads(argc - 2, argv + 2) : run_process(argv + 2);
}
