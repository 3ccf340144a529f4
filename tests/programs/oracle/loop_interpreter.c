/* Runs a program of loop_code.h: `loop_interpreter threads|processes CODE...`, one CODE a thread.
 *
 * The final state is told through marks, which add no events: one for each thread that ends, and one for the
 * memory if the threads share a process. A failed assertion's text is its thread and instruction. */
#define _GNU_SOURCE
#include <assert.h>
#include <fcntl.h>
#include <pmi.h>
#include <pthread.h>
#include <semaphore.h>
#include <shmcheck.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "loop_code.h"

static const long tick_ns = 500000000;
static const long second_ns = 1000000000;

static struct world {
  int words[Z + 1];
  int data, polls;
  int atomic_tally, plain_tally;
  pthread_mutex_t mutex, other_mutex;
  pthread_cond_t condition;
  pthread_spinlock_t spin_lock;
  int exchange_lock, checked_lock, compare_lock;
  unsigned next_ticket, served_ticket;
  pthread_rwlock_t rwlock;
  sem_t semaphore, bell;
  long lease_end_ns;
} own_world;

struct registers {
  int own, tally, notes;
  long deadline_ns;
};

static int order(enum Strength strength, int synchronising) {
  return strength == SeqCst ? __ATOMIC_SEQ_CST : strength == Relaxed ? __ATOMIC_RELAXED : synchronising;
}

static __attribute__((noinline)) long now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return now.tv_sec * second_ns + now.tv_nsec;
}

static long deadline_ns(int ticks) { return now_ns() + (ticks == 0 ? 100000 : ticks * tick_ns - 100000000); }

static __attribute__((noinline)) void sleep_for(int ticks) {
  const long duration_ns = ticks == 0 ? 4000000 : ticks * tick_ns;
  nanosleep(&(struct timespec){duration_ns / second_ns, duration_ns % second_ns}, NULL);
}

static bool compare_exchange(int* word, int expected, int desired, enum Strength strength) {
  return __atomic_compare_exchange_n(word, &expected, desired, false, order(strength, __ATOMIC_ACQ_REL),
                                     order(strength, __ATOMIC_ACQUIRE));
}

static bool weak_compare_exchange(int* word, int expected, int desired, enum Strength strength) {
  return __atomic_compare_exchange_n(word, &expected, desired, true, order(strength, __ATOMIC_ACQ_REL),
                                     order(strength, __ATOMIC_ACQUIRE));
}

static __attribute__((noinline)) bool try_lock(struct world* world, enum Place place,
                                               enum Strength strength) {
  const int acquire = order(strength, __ATOMIC_ACQUIRE);
  switch (place) {
    case Mutex: return pthread_mutex_trylock(&world->mutex) == 0;
    case OtherMutex: return pthread_mutex_trylock(&world->other_mutex) == 0;
    case PthreadSpinLock: return pthread_spin_trylock(&world->spin_lock) == 0;
    case ExchangeLock: return __atomic_exchange_n(&world->exchange_lock, 1, acquire) == 0;
    case CheckedLock: return __atomic_exchange_n(&world->checked_lock, 1, acquire) == 0;
    case CompareLock: return compare_exchange(&world->compare_lock, 0, 1, strength);
    case RwLock: return pthread_rwlock_trywrlock(&world->rwlock) == 0;
    case Semaphore: return sem_trywait(&world->semaphore) == 0;
    case Bell: return sem_trywait(&world->bell) == 0;
    default: abort();
  }
}

static __attribute__((noinline)) void lock(struct world* world, enum Place place, enum Strength strength) {
  const int acquire = order(strength, __ATOMIC_ACQUIRE);
  const int relaxed = order(strength, __ATOMIC_RELAXED);
  switch (place) {
    case Mutex: pthread_mutex_lock(&world->mutex); break;
    case OtherMutex: pthread_mutex_lock(&world->other_mutex); break;
    case PthreadSpinLock: pthread_spin_lock(&world->spin_lock); break;
    case ExchangeLock:
      while (__atomic_exchange_n(&world->exchange_lock, 1, acquire) != 0) continue;
      break;
    case CheckedLock:
      while (__atomic_exchange_n(&world->checked_lock, 1, acquire) != 0) continue;
      break;
    case CompareLock:
      while (__atomic_load_n(&world->compare_lock, relaxed) != 0 ||
             !weak_compare_exchange(&world->compare_lock, 0, 1, strength))
        continue;
      break;
    case TicketLock: {
      const unsigned ticket = __atomic_fetch_add(&world->next_ticket, 1, relaxed);
      while (__atomic_load_n(&world->served_ticket, acquire) != ticket) continue;
      break;
    }
    case RwLock: pthread_rwlock_wrlock(&world->rwlock); break;
    case Semaphore: sem_wait(&world->semaphore); break;
    case Bell: sem_wait(&world->bell); break;
    default: abort();
  }
}

static __attribute__((noinline)) void unlock(struct world* world, enum Place place, enum Strength strength) {
  const int release = order(strength, __ATOMIC_RELEASE);
  switch (place) {
    case Mutex: pthread_mutex_unlock(&world->mutex); break;
    case OtherMutex: pthread_mutex_unlock(&world->other_mutex); break;
    case PthreadSpinLock: pthread_spin_unlock(&world->spin_lock); break;
    case ExchangeLock: __atomic_store_n(&world->exchange_lock, 0, release); break;
    case CheckedLock:
      if (!compare_exchange(&world->checked_lock, 1, 0, strength)) abort();
      break;
    case CompareLock: __atomic_store_n(&world->compare_lock, 0, release); break;
    case TicketLock: {
      const unsigned served = __atomic_load_n(&world->served_ticket, order(strength, __ATOMIC_RELAXED));
      __atomic_store_n(&world->served_ticket, served + 1, release);
      break;
    }
    case RwLock: pthread_rwlock_unlock(&world->rwlock); break;
    case Semaphore: sem_post(&world->semaphore); break;
    case Bell: sem_post(&world->bell); break;
    default: abort();
  }
}

static __attribute__((noinline)) bool times_out(struct world* world, struct Instruction now, long end_ns) {
  const struct timespec end = {end_ns / second_ns, end_ns % second_ns};
  if (now.operation == TimedWait) return pthread_cond_timedwait(&world->condition, &world->mutex, &end) != 0;
  switch (now.place) {
    case Mutex: return pthread_mutex_timedlock(&world->mutex, &end) != 0;
    case OtherMutex: return pthread_mutex_timedlock(&world->other_mutex, &end) != 0;
    case RwLock: return pthread_rwlock_timedwrlock(&world->rwlock, &end) != 0;
    case Semaphore: return sem_timedwait(&world->semaphore, &end) != 0;
    case Bell: return sem_timedwait(&world->bell, &end) != 0;
    default: abort();
  }
}

static int access_word(int* word, struct Instruction now) {
  const int both = order(now.strength, __ATOMIC_ACQ_REL);
  switch (now.operation) {
    case Load: return __atomic_load_n(word, order(now.strength, __ATOMIC_ACQUIRE));
    case Store: __atomic_store_n(word, now.operand, order(now.strength, __ATOMIC_RELEASE)); return 0;
    case Exchange: return __atomic_exchange_n(word, now.operand, both);
    case Increment: return __atomic_fetch_add(word, 1, both);
    case Decrement: return __atomic_fetch_sub(word, 1, both);
    case CompareExchange: return compare_exchange(word, now.expected, now.operand, now.strength);
    case WeakCompareExchange: return weak_compare_exchange(word, now.expected, now.operand, now.strength);
    default: abort();
  }
}

static int access_plainly(int* variable, struct Instruction now) {
  switch (now.operation) {
    case Load: return *variable;
    case Store: *variable = now.operand; return 0;
    case Increment: return (*variable)++;
    default: abort();
  }
}

static int result_of(struct world* world, struct registers* self, struct Instruction now) {
  switch (now.operation) {
    case Jump: return 0;
    case Note: self->notes |= 1 << now.operand; return 0;
    case Tally:
      if (now.place == Own) ++self->tally;
      if (now.place == Polls) ++world->plain_tally;
      if (now.place == Z) __atomic_fetch_add(&world->atomic_tally, 1, __ATOMIC_RELAXED);
      return 0;
    case Lock: lock(world, now.place, now.strength); return 0;
    case ReadLock: pthread_rwlock_rdlock(&world->rwlock); return 0;
    case TryLock: return !try_lock(world, now.place, now.strength);
    case Unlock: unlock(world, now.place, now.strength); return 0;
    case Wait: pthread_cond_wait(&world->condition, &world->mutex); return 0;
    case TimedLock:
    case TimedWait: return times_out(world, now, self->deadline_ns);
    case Signal: pthread_cond_signal(&world->condition); return 0;
    case Broadcast: pthread_cond_broadcast(&world->condition); return 0;
    case Nap:
    case Sleep: sleep_for(now.operand); return 0;
    case StartTimer: self->deadline_ns = deadline_ns(now.operand); return 0;
    case Expired: return now_ns() > (now.place == Lease ? world->lease_end_ns : self->deadline_ns);
    default:
      if (now.place == Own) return access_plainly(&self->own, now);
      if (now.place <= Z) return access_word(&world->words[now.place], now);
      return access_plainly(now.place == Data ? &world->data : &world->polls, now);
  }
}

static bool jumps(struct Instruction now, int result) {
  switch (now.test) {
    case Never: return false;
    case Always: return true;
    case Equal: return result == now.compared;
    case Unequal: return result != now.compared;
    case Less: return result < now.compared;
    default: return result >= now.compared;
  }
}

static __attribute__((noinline, noreturn)) void fail(int number, int at) {
  const char text[] = {'@', (char)('0' + number), (char)('a' + at), '\0'};
  __assert_fail(text, __FILE__, __LINE__, __func__);
}

static int step(struct world* world, struct registers* self, struct Instruction now, int number, int at) {
  if (!jumps(now, result_of(world, self, now))) return at + 1;
  if (now.target == FailTarget) fail(number, at);
  return now.target;
}

static char digit(int value) { return (char)('0' + (value < LargestReported ? value : LargestReported)); }

static __attribute__((noinline)) void report_end(int number, int notes, int own) {
  shmcheck_reached((const char[]){digit(number), (char)('a' + notes), digit(own), '\0'});
}

/* As in compiled code, each instruction has call sites of its own. An optimised build also keeps the thread's
 * variables in registers. The tally is returned only so that it is not optimised away. */
static __attribute__((flatten, noinline)) int run(struct world* world, int number, const char* letters) {
  struct Instruction code[MaxInstructions] = {0};
  const size_t bytes = strlen(letters);
  if (bytes > sizeof code) abort();
  for (size_t index = 0; index < bytes; ++index) ((char*)code)[index] = (char)(letters[index] - 'a');

  struct registers self = {0};
  for (int at = 0; at < (int)(bytes / sizeof *code);) {
#define ONE(n)                                   \
  case n:                                        \
    at = step(world, &self, code[n], number, n); \
    break;
#define FOUR(n) ONE(n) ONE((n) + 1) ONE((n) + 2) ONE((n) + 3)
    switch (at) { FOUR(0) FOUR(4) FOUR(8) FOUR(12) FOUR(16) FOUR(20) }
  }
  report_end(number, self.notes, self.own);
  return self.tally;
}

static void set_up(struct world* world, int shared) {
  pthread_mutexattr_t mutex_attributes;
  pthread_mutexattr_init(&mutex_attributes);
  pthread_mutexattr_setpshared(&mutex_attributes, shared);
  pthread_mutex_init(&world->mutex, &mutex_attributes);
  pthread_mutex_init(&world->other_mutex, &mutex_attributes);
  pthread_condattr_t condition_attributes;
  pthread_condattr_init(&condition_attributes);
  pthread_condattr_setpshared(&condition_attributes, shared);
  pthread_cond_init(&world->condition, &condition_attributes);
  pthread_rwlockattr_t rwlock_attributes;
  pthread_rwlockattr_init(&rwlock_attributes);
  pthread_rwlockattr_setpshared(&rwlock_attributes, shared);
  pthread_rwlock_init(&world->rwlock, &rwlock_attributes);
  pthread_spin_init(&world->spin_lock, shared);
  sem_init(&world->semaphore, shared, 1);
  sem_init(&world->bell, shared, 0);
  world->lease_end_ns = deadline_ns(1);
}

struct start {
  int number;
  const char* letters;
};

static void* run_thread(void* argument) {
  const struct start* start = argument;
  return (void*)(intptr_t)run(&own_world, start->number, start->letters);
}

static int run_threads(int count, char** codes) {
  struct world* world = &own_world;
  pthread_t handles[MaxThreads];
  struct start starts[MaxThreads];
  set_up(world, PTHREAD_PROCESS_PRIVATE);
  for (int number = 0; number < count; ++number) {
    starts[number] = (struct start){number, codes[number]};
    if (pthread_create(&handles[number], NULL, run_thread, &starts[number]) != 0) return 1;
  }
  for (int number = 0; number < count; ++number) pthread_join(handles[number], NULL);
  char memory[] = {'m', 0, 0, 0, digit(world->data), digit(world->polls), '\0'};
  for (int word = X; word <= Z; ++word)
    memory[1 + word] = digit(__atomic_load_n(&world->words[word], __ATOMIC_RELAXED));
  shmcheck_reached(memory);
  return 0;
}

static struct world* map_world(int flags) {
  const int fd = shm_open("/oracle", O_RDWR | flags, 0600);
  if (fd < 0 || (flags != 0 && ftruncate(fd, sizeof(struct world)) != 0)) abort();
  struct world* world = mmap(NULL, sizeof *world, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (world == MAP_FAILED) abort();
  return world;
}

/* The segment is left behind, since removing it would take a second barrier. */
static int run_process(char** codes) {
  struct world* world = NULL;
  int spawned;
  int number;
  PMI_Init(&spawned);
  PMI_Get_rank(&number);
  if (number == 0) set_up(world = map_world(O_CREAT | O_EXCL), PTHREAD_PROCESS_SHARED);
  /* A crash during set-up is no part of the program. */
  shmcheck_assume(PMI_Barrier() == PMI_SUCCESS);
  run(number == 0 ? world : map_world(0), number, codes[number]);
  return PMI_Finalize();
}

int main(int argc, char** argv) {
  if (argc < 3 || argc > 2 + MaxThreads) return 2;
  return argv[1][0] == 't' ? run_threads(argc - 2, argv + 2) : run_process(argv + 2);
}
