// Read-write locks. Readers synchronise with writers, but not with each other.
#include <pthread.h>

#include <array>

#include "shmcheck/sim/models/pthread/lost_wake_ups.hpp"
#include "shmcheck/sim/models/pthread/objects.hpp"
#include "shmcheck/sim/models/pthread/parts.hpp"

namespace shmcheck::sim {
namespace {

constexpr int reader_bits = 10;
constexpr std::uint32_t max_readers = (1U << reader_bits) - 1;
constexpr int waiting_bits = owner_shift - reader_bits - 2;
constexpr std::uint32_t max_waiting_writers = (1U << waiting_bits) - 1;

struct LockState {
  std::uint32_t readers : reader_bits;
  /// Counted only if the lock prefers writers.
  std::uint32_t waiting_writers : waiting_bits;
  /// A reader was killed while it waited. It becomes one of `readers` when the writers are done.
  std::uint32_t has_dead_reader : 1;
  /// A writer was killed while it waited, and the lock goes to it as soon as it is free.
  std::uint32_t has_dead_writer : 1;
  std::uint32_t writer : owner_bits;
  std::uint32_t unused : 1;
};

struct LockAttributes {
  std::uint8_t kind;
  std::uint8_t shared;
  std::array<std::uint8_t, 6> unused;
};

/// A `pthread_rwlock_t`, with the kind where glibc's static initialisers put it.
struct RwLock {
  Word<LockState> state;
  /// Readers acquire this word, which only writers release. Acquiring `state` would order readers too.
  Word<std::uint32_t> written;
  std::array<std::uint32_t, 10> unused;
  LockAttributes attributes;
};

static_assert(sizeof(RwLock) == sizeof(pthread_rwlock_t));
static_assert(sizeof(LockAttributes) == sizeof(pthread_rwlockattr_t));
static_assert(offsetof(RwLock, attributes) == offsetof(pthread_rwlock_t, __data.__flags));

using Locker = int (*)(RwLock*, LockAttributes, const Patience&);

/// The call in which the thread may have to wait.
struct LockRequest {
  RwLock* lock;
  LockAttributes attributes;
  bool writes;
};

ThreadLocal<LockRequest> own_request;

/// glibc treats PTHREAD_RWLOCK_PREFER_WRITER_NP as the default here, which prefers readers.
bool holds_up_readers(LockAttributes attributes) {
  return attributes.kind == PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP;
}

/// After a writer has left. As long as others wait, glibc hands the lock from one to the next.
void admit_dead_reader(LockState& state) {
  if (state.has_dead_reader != 0 && state.readers == 0 && state.waiting_writers == 0) state.readers = 1;
}

/// Repeats `take` until it gives anything but `EBUSY`.
int take_when_free(const LockRequest& request, Order order, FunctionRef<int(LockState&)> take,
                   const Patience& patience) {
  int error = 0;
  const auto attempt = [&] {
    bool has_dead_waiter = false;
    request.lock->state.update(order, [&](LockState& state) {
      error = take(state);
      has_dead_waiter = state.has_dead_reader != 0 || state.has_dead_writer != 0;
    });
    if (has_dead_waiter) describe("(behind a waiter that was killed, in glibc 2.25 and later)");
    return error != EBUSY;
  };
  const bool is_shared = request.attributes.shared != 0;
  const Awaiting awaiting(request.lock);
  if (is_shared && !has_run_out(patience) && in_shared_memory(request.lock)) {
    own_request.get() = request;
    if (can_lose_waiters(request.lock, is_shared)) crash_point();
  }
  const WaitEnd end = acquire(request.lock, is_shared, attempt, patience);
  own_request.get() = {};
  return end == WaitEnd::Done ? error : ETIMEDOUT;
}

int lock_for_reading(RwLock* lock, LockAttributes attributes, const Patience& patience) {
  const auto take = [&](LockState& state) {
    if (state.writer == owner_tag()) return EDEADLK;
    const bool yields = state.has_dead_writer != 0 && (state.readers == 0 || holds_up_readers(attributes));
    if (state.writer != 0 || state.waiting_writers != 0 || yields) return EBUSY;
    if (state.readers == max_readers) return EAGAIN;
    ++state.readers;
    return 0;
  };
  const int error = take_when_free({lock, attributes, false}, Order::Relaxed, take, patience);
  if (error == EAGAIN) unsupported(text("a read-write lock with more than {} readers", max_readers));
  if (error != 0) return error;
  note_read_hold(lock);
  lock->written.load(Order::Acquire);
  return 0;
}

/// `EBUSY` if the caller has to wait.
int take_for_writing(LockState& state) {
  if (state.writer == owner_tag()) return EDEADLK;
  if (state.writer != 0 || state.readers != 0 || state.has_dead_writer != 0) return EBUSY;
  state.writer = owner_tag() % (1U << owner_bits);
  return 0;
}

int lock_for_writing(RwLock* lock, LockAttributes attributes, const Patience& patience) {
  const bool is_try = patience.deadline_ns == no_patience.deadline_ns;
  const bool is_counted = holds_up_readers(attributes) && !is_try;
  int error = 0;
  if (is_counted) {
    lock->state.update(Order::Acquire, [&](LockState& state) {
      error = take_for_writing(state);
      if (error != EBUSY) return;
      if (state.waiting_writers == max_waiting_writers) error = EAGAIN;
      if (error == EBUSY) ++state.waiting_writers;
    });
    if (error == EAGAIN)
      unsupported(text("a read-write lock with more than {} waiting writers", max_waiting_writers));
    if (error != EBUSY) return error;
  }
  const auto take = [&](LockState& state) {
    if (is_try && state.waiting_writers != 0) return EBUSY;
    const int outcome = take_for_writing(state);
    if (outcome == 0 && is_counted) --state.waiting_writers;
    return outcome;
  };
  error = take_when_free({lock, attributes, true}, Order::Acquire, take, patience);
  if (error == ETIMEDOUT && is_counted) {
    lock->state.update(Order::Relaxed, [](LockState& state) {
      --state.waiting_writers;
      if (state.writer == 0) admit_dead_reader(state);
    });
    announce_release(lock, attributes.shared != 0);
  }
  return error;
}

int lock_blocking(Locker locker, RwLock* lock, std::string_view operation) {
  begin_use(lock, operation);
  return conclude(locker(lock, read_object(&lock->attributes, operation), {}));
}

int lock_if_free(Locker locker, RwLock* lock, std::string_view operation) {
  begin_use(lock, operation);
  return conclude(locker(lock, read_object(&lock->attributes, operation), no_patience) == 0 ? 0 : EBUSY);
}

int lock_until(Locker locker, RwLock* lock, clockid_t clock, const timespec* time,
               std::string_view operation) {
  begin_use(lock, operation);
  const std::optional<Patience> patience = patience_until(clock, time, operation);
  return conclude(patience ? locker(lock, read_object(&lock->attributes, operation), *patience) : EINVAL);
}

int rdlock(RwLock* lock) { return lock_blocking(lock_for_reading, lock, "pthread_rwlock_rdlock"); }
int wrlock(RwLock* lock) { return lock_blocking(lock_for_writing, lock, "pthread_rwlock_wrlock"); }
int tryrdlock(RwLock* lock) { return lock_if_free(lock_for_reading, lock, "pthread_rwlock_tryrdlock"); }
int trywrlock(RwLock* lock) { return lock_if_free(lock_for_writing, lock, "pthread_rwlock_trywrlock"); }

int timedrdlock(RwLock* lock, const timespec* time) {
  return lock_until(lock_for_reading, lock, CLOCK_REALTIME, time, "pthread_rwlock_timedrdlock");
}

int timedwrlock(RwLock* lock, const timespec* time) {
  return lock_until(lock_for_writing, lock, CLOCK_REALTIME, time, "pthread_rwlock_timedwrlock");
}

int clockrdlock(RwLock* lock, clockid_t clock, const timespec* time) {
  return lock_until(lock_for_reading, lock, clock, time, "pthread_rwlock_clockrdlock");
}

int clockwrlock(RwLock* lock, clockid_t clock, const timespec* time) {
  return lock_until(lock_for_writing, lock, clock, time, "pthread_rwlock_clockwrlock");
}

int rwlock_unlock(RwLock* lock) {
  constexpr std::string_view operation = "pthread_rwlock_unlock";
  begin_use(lock, operation);
  const LockAttributes attributes = read_object(&lock->attributes, operation);
  const std::uint32_t writer = glance_at_owner(lock, operation);
  if (writer == owner_tag()) {
    lock->written.store(0, Order::Release);
    lock->state.update(Order::Release, [](LockState& state) {
      state.writer = 0;
      admit_dead_reader(state);
    });
  } else {
    // glibc knows the writer by its thread id, and takes any other caller for a reader.
    if (has_inherited(lock, writer))
      end_with_misuse(operation, "in a forked child, of a lock that its parent took for writing");
    bool is_held = drop_read_hold(lock);
    lock->state.update(Order::Release, [&](LockState& state) {
      is_held &= state.readers != 0;
      if (is_held) --state.readers;
    });
    if (!is_held) end_with_foreign_unlock(operation, "read-write lock", 0);
  }
  announce_release(lock, attributes.shared != 0);
  return conclude(0);
}

int rwlock_init(RwLock* lock, const LockAttributes* attributes) {
  require_idle_to_initialise(lock, sizeof *lock, "pthread_rwlock_init");
  write_object(lock, RwLock{.attributes = read_attributes(attributes, "pthread_rwlock_init")},
               "pthread_rwlock_init");
  return 0;
}

int rwlock_destroy(RwLock* lock) {
  begin_use(lock, "pthread_rwlock_destroy");
  require_idle_to_destroy(lock, "pthread_rwlock_destroy");
  mark_destroyed(lock, sizeof *lock, "pthread_rwlock_destroy");
  return conclude(0);
}

}  // namespace

void abandon_rwlock_request() {
  const LockRequest request = std::exchange(own_request.get(), {});
  if (request.lock == nullptr) return;
  if (request.writes)
    assume("A writer that is killed while it waits for readers is ahead of all other writers.");
  request.lock->state.update(Order::Relaxed, [&](LockState& state) {
    const bool is_dead_writers = state.has_dead_writer != 0 && state.readers == 0;
    if (request.writes && state.writer == 0) {
      state.has_dead_writer = 1;
    } else if (request.writes) {
      // Behind another writer it leaves a mark only where writers are preferred. Later writers get past it.
      if (request.attributes.kind == PTHREAD_RWLOCK_PREFER_WRITER_NP) state.waiting_writers = 1;
    } else if (state.writer != 0 || (state.waiting_writers == 0 && !is_dead_writers)) {
      if (state.writer == 0 && state.readers != max_readers) ++state.readers;
      state.has_dead_reader = 1;
    }
  });
}

void add_rwlock_imports(Imports& imports) {
  imports.model("pthread_rwlock_init", rwlock_init);
  imports.model("pthread_rwlock_destroy", rwlock_destroy);
  imports.model("pthread_rwlock_rdlock", rdlock);
  imports.model("pthread_rwlock_wrlock", wrlock);
  imports.model("pthread_rwlock_tryrdlock", tryrdlock);
  imports.model("pthread_rwlock_trywrlock", trywrlock);
  imports.model("pthread_rwlock_timedrdlock", timedrdlock);
  imports.model("pthread_rwlock_timedwrlock", timedwrlock);
  imports.model("pthread_rwlock_clockrdlock", clockrdlock);
  imports.model("pthread_rwlock_clockwrlock", clockwrlock);
  imports.model("pthread_rwlock_unlock", rwlock_unlock);

  using A = LockAttributes;
  imports.model("pthread_rwlockattr_init", reset_attributes<A>);
  imports.model("pthread_rwlockattr_destroy", destroy_attributes);
  imports.model("pthread_rwlockattr_setpshared", set_attribute<A, &A::shared, PTHREAD_PROCESS_SHARED>);
  imports.model("pthread_rwlockattr_getpshared", get_attribute<A, &A::shared>);
  imports.model("pthread_rwlockattr_setkind_np",
                set_attribute<A, &A::kind, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP>);
  imports.model("pthread_rwlockattr_getkind_np", get_attribute<A, &A::kind>);
}

}  // namespace shmcheck::sim
