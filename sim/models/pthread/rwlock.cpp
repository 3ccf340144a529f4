// Read-write locks. Readers synchronise with writers, but not with each other.
#include <pthread.h>

#include <array>

#include "shmcheck/sim/models/pthread/objects.hpp"
#include "shmcheck/sim/models/pthread/parts.hpp"

namespace shmcheck::sim {
namespace {

constexpr int reader_bits = 10;
constexpr std::uint32_t max_readers = (1U << reader_bits) - 1;

struct LockState {
  std::uint32_t writer : owner_bits;
  /// Counted only if the lock prefers writers.
  std::uint32_t waiting_writers : owner_bits;
  std::uint32_t readers : reader_bits;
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

int lock_for_reading(RwLock* lock, LockAttributes attributes, const Patience& patience) {
  int error = 0;
  const auto attempt = [&] {
    lock->state.update(Order::Relaxed, [&](LockState& state) {
      if (state.writer != 0 || state.waiting_writers != 0) {
        error = state.writer == owner_tag() ? EDEADLK : EBUSY;
      } else {
        error = state.readers == max_readers ? EAGAIN : 0;
        if (error == 0) ++state.readers;
      }
    });
    return error != EBUSY;
  };
  if (acquire(lock, attributes.shared != 0, attempt, patience) != WaitEnd::Done) return ETIMEDOUT;
  if (error == EAGAIN) unsupported(text("a read-write lock with more than {} readers", max_readers));
  if (error == 0) lock->written.load(Order::Acquire);
  return error;
}

/// `EBUSY` if the caller has to wait.
int take_for_writing(LockState& state) {
  if (state.writer == owner_tag()) return EDEADLK;
  if (state.writer != 0 || state.readers != 0) return EBUSY;
  state.writer = owner_tag() % (1U << owner_bits);
  return 0;
}

int lock_for_writing(RwLock* lock, LockAttributes attributes, const Patience& patience) {
  int error = 0;
  // glibc treats PTHREAD_RWLOCK_PREFER_WRITER_NP as the default, which prefers readers.
  const bool holds_up_readers = attributes.kind == PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP &&
                                patience.deadline_ns != no_patience.deadline_ns;
  if (holds_up_readers) {
    lock->state.update(Order::Acquire, [&](LockState& state) {
      error = take_for_writing(state);
      if (error == EBUSY) ++state.waiting_writers;
    });
    if (error != EBUSY) return error;
  }
  const auto attempt = [&] {
    lock->state.update(Order::Acquire, [&](LockState& state) {
      error = take_for_writing(state);
      if (error == 0 && holds_up_readers) --state.waiting_writers;
    });
    return error != EBUSY;
  };
  if (acquire(lock, attributes.shared != 0, attempt, patience) == WaitEnd::Done) return error;
  if (holds_up_readers) {
    lock->state.update(Order::Relaxed, [](LockState& state) { --state.waiting_writers; });
    announce_release(lock, attributes.shared != 0);
  }
  return ETIMEDOUT;
}

int lock_blocking(Locker locker, RwLock* lock, std::string_view operation) {
  begin_call_on(lock, operation);
  return conclude(locker(lock, read_object(&lock->attributes, operation), {}));
}

int lock_if_free(Locker locker, RwLock* lock, std::string_view operation) {
  begin_call_on(lock, operation);
  return conclude(locker(lock, read_object(&lock->attributes, operation), no_patience) == 0 ? 0 : EBUSY);
}

int lock_until(Locker locker, RwLock* lock, clockid_t clock, const timespec* time,
               std::string_view operation) {
  begin_call_on(lock, operation);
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
  begin_call_on(lock, "pthread_rwlock_unlock");
  const LockAttributes attributes = read_object(&lock->attributes, "pthread_rwlock_unlock");
  LockState found{};
  lock->state.update(Order::Release, [&](LockState& state) {
    found = state;
    if (state.readers != 0) --state.readers;
  });
  if (found.writer == owner_tag()) {
    lock->written.store(0, Order::Release);
    lock->state.update(Order::Release, [](LockState& state) { state.writer = 0; });
  } else if (found.readers == 0) {
    unsupported("pthread_rwlock_unlock by a thread that does not hold the lock, which corrupts it");
  }
  announce_release(lock, attributes.shared != 0);
  return conclude(0);
}

int rwlock_init(RwLock* lock, const LockAttributes* attributes) {
  write_object(lock, RwLock{.attributes = read_attributes(attributes, "pthread_rwlock_init")},
               "pthread_rwlock_init");
  return 0;
}

int rwlock_destroy(RwLock* lock) {
  check_write(lock, sizeof *lock, "pthread_rwlock_destroy");
  return 0;
}

}  // namespace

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
