// Mutexes of every type, robust ones included. Where POSIX leaves a use undefined, they follow glibc.
#include "shmcheck/sim/models/pthread/mutex.hpp"

#include <pthread.h>

#include <map>
#include <memory_resource>
#include <vector>

#include "shmcheck/sim/api/mappings.hpp"

namespace shmcheck::sim {
namespace {

static_assert(sizeof(Mutex) == sizeof(pthread_mutex_t));
static_assert(sizeof(MutexAttributes) == sizeof(pthread_mutexattr_t));
static_assert(offsetof(Mutex, attributes) == offsetof(pthread_mutex_t, __data.__kind));

constexpr int highest_type = PTHREAD_MUTEX_ADAPTIVE_NP;
constexpr std::uint8_t destroyed_type = 0xff;
constexpr std::uint32_t max_depth = (1U << MutexState::depth_bits) - 1;

struct HeldMutex {
  Mutex* mutex;
  bool in_mapping;
};

/// Each thread's robust mutexes. As on Linux, the child of a `fork` starts with none.
struct RobustLists {
  std::pmr::map<ThreadId, std::pmr::vector<HeldMutex>> of_thread{arena()};
};

ExecutionLocal<RobustLists> robust_lists;

std::pmr::vector<HeldMutex>& held_robust_mutexes() { return robust_lists.get().of_thread[this_thread()]; }

/// glibc waits for a robust mutex on a shared futex, whatever its attributes say.
bool wakes_other_processes(MutexAttributes attributes) {
  return attributes.shared != 0 || attributes.robust != 0;
}

bool checks_owner(MutexAttributes attributes) {
  return attributes.type == PTHREAD_MUTEX_RECURSIVE || attributes.type == PTHREAD_MUTEX_ERRORCHECK ||
         attributes.robust != 0 || attributes.protocol != PTHREAD_PRIO_NONE;
}

/// Tries to lock for the thread whose `owner_tag` is `caller`. `EBUSY` if it has to wait.
int take(MutexState& state, MutexAttributes attributes, std::uint32_t caller) {
  if (state.unrecoverable != 0) return ENOTRECOVERABLE;
  if (state.owner == 0) {
    state.owner = caller % (1U << owner_bits);
    return state.inconsistent != 0 ? EOWNERDEAD : 0;
  }
  if (state.owner != caller) return EBUSY;
  if (attributes.type == PTHREAD_MUTEX_ERRORCHECK) return EDEADLK;
  if (attributes.type != PTHREAD_MUTEX_RECURSIVE) return EBUSY;
  if (state.depth == max_depth) return EAGAIN;
  ++state.depth;
  return 0;
}

int give_back(MutexState& state) {
  if (state.owner != owner_tag()) return EPERM;
  if (state.depth > 0) {
    --state.depth;
    return state.inconsistent != 0 ? ENOTRECOVERABLE : 0;
  }
  state = {.unrecoverable = state.inconsistent};
  return 0;
}

int mutex_init(Mutex* mutex, const MutexAttributes* attributes) {
  return init_mutex(mutex, read_attributes(attributes, "pthread_mutex_init"), "pthread_mutex_init");
}

int mutex_destroy(Mutex* mutex) { return destroy_mutex(mutex, "pthread_mutex_destroy"); }

int mutex_lock(Mutex* mutex) {
  begin_call_on(mutex, "pthread_mutex_lock");
  return conclude(lock_mutex(mutex, "pthread_mutex_lock"));
}

int mutex_trylock(Mutex* mutex) {
  begin_call_on(mutex, "pthread_mutex_trylock");
  const int error = lock_mutex(mutex, "pthread_mutex_trylock", no_patience);
  // In glibc, the owner's trylock gives EDEADLK only for a robust or priority-inheriting mutex.
  const bool hides_deadlock =
      error == EDEADLK && mutex->attributes.robust == 0 && mutex->attributes.protocol == PTHREAD_PRIO_NONE;
  return conclude(error == ETIMEDOUT || hides_deadlock ? EBUSY : error);
}

int mutex_timedlock(Mutex* mutex, const timespec* time) {
  return lock_mutex_until(mutex, CLOCK_REALTIME, time, "pthread_mutex_timedlock");
}

int mutex_clocklock(Mutex* mutex, clockid_t clock, const timespec* time) {
  if (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC) return EINVAL;
  return lock_mutex_until(mutex, clock, time, "pthread_mutex_clocklock");
}

int mutex_unlock(Mutex* mutex) {
  begin_call_on(mutex, "pthread_mutex_unlock");
  return conclude(unlock_mutex(mutex, "pthread_mutex_unlock"));
}

int mutex_consistent(Mutex* mutex) {
  begin_call_on(mutex, "pthread_mutex_consistent");
  int error = 0;
  mutex->state.update(Order::Relaxed, [&](MutexState& state) {
    error = state.inconsistent != 0 && state.owner != 0 ? 0 : EINVAL;
    if (error == 0) state.inconsistent = 0;
  });
  return conclude(error);
}

int set_protocol(MutexAttributes* attributes, int protocol) {
  if (protocol == PTHREAD_PRIO_PROTECT) unsupported("a mutex with PTHREAD_PRIO_PROTECT");
  return set_attribute<MutexAttributes, &MutexAttributes::protocol, PTHREAD_PRIO_INHERIT>(attributes,
                                                                                          protocol);
}

}  // namespace

int lock_mutex(Mutex* mutex, std::string_view operation, const Patience& patience) {
  const MutexAttributes attributes = read_object(&mutex->attributes, operation);
  if (attributes.type > highest_type) return EINVAL;
  int error = 0;
  bool first_level = false;
  const std::uint32_t caller = owner_tag();
  const auto edit = [&](MutexState& state) {
    error = take(state, attributes, caller);
    first_level = state.depth == 0;
  };
  const auto is_busy = [&](MutexState state) { return take(state, attributes, caller) == EBUSY; };
  const auto attempt = [&] {
    mutex->state.update(Order::Acquire, edit);
    return error != EBUSY;
  };
  const bool is_shared = wakes_other_processes(attributes);
  if (!patience.deadline_ns && !can_miss_releases(mutex, is_shared)) {
    mutex->state.update_when_free(Order::Acquire, is_busy, edit);
  } else if (acquire(mutex, is_shared, attempt, patience) != WaitEnd::Done) {
    return ETIMEDOUT;
  }
  if (error == EAGAIN) unsupported(text("a mutex locked recursively more than {} times", max_depth));
  if (attributes.robust != 0 && first_level && (error == 0 || error == EOWNERDEAD)) {
    held_robust_mutexes().push_back({mutex, in_shared_memory(mutex)});
  }
  return error;
}

int unlock_mutex(Mutex* mutex, std::string_view operation) {
  const MutexAttributes attributes = read_object(&mutex->attributes, operation);
  if (attributes.type > highest_type) return EINVAL;
  int error = 0;
  bool released = true;
  if (checks_owner(attributes)) {
    mutex->state.update(Order::Release, [&](MutexState& state) {
      error = give_back(state);
      released = error == 0 && state.owner == 0;
    });
  } else {
    mutex->state.store({}, Order::Release);
  }
  if (!released) return error;
  if (attributes.robust != 0) {
    std::erase_if(held_robust_mutexes(), [&](const HeldMutex& held) { return held.mutex == mutex; });
  }
  announce_release(mutex, wakes_other_processes(attributes));
  return 0;
}

int init_mutex(Mutex* mutex, MutexAttributes attributes, std::string_view operation) {
  write_object(mutex, Mutex{.attributes = attributes}, operation);
  return 0;
}

int destroy_mutex(Mutex* mutex, std::string_view operation) {
  begin_call_on(mutex, operation);
  const MutexAttributes attributes = read_object(&mutex->attributes, operation);
  if (attributes.robust == 0 && mutex->state.load().owner != 0) return conclude(EBUSY);
  write_object(mutex, Mutex{.attributes = {.type = destroyed_type}}, operation);
  return conclude(0);
}

int lock_mutex_until(Mutex* mutex, clockid_t clock, const timespec* time, std::string_view operation) {
  begin_call_on(mutex, operation);
  const std::optional<Patience> patience = patience_until(clock, time, operation);
  const int error = lock_mutex(mutex, operation, patience.value_or(no_patience));
  // An invalid `time` is an error only if the caller has to wait.
  return conclude(error == ETIMEDOUT && !patience ? EINVAL : error);
}

void abandon_robust_mutexes() {
  const auto list = robust_lists.get().of_thread.find(this_thread());
  if (list == robust_lists.get().of_thread.end()) return;
  for (std::pmr::vector<HeldMutex>& held = list->second; !held.empty(); held.pop_back()) {
    Mutex* mutex = held.back().mutex;
    const auto page = reinterpret_cast<std::uintptr_t>(mutex) / page_bytes * page_bytes;
    // The kernel walks the list through the dying process's own mappings, and stops at a gap.
    if (held.back().in_mapping && !is_mapped(reinterpret_cast<void*>(page), page_bytes)) break;
    mutex->state.update(Order::Release, [](MutexState& state) {
      if (state.owner == owner_tag()) state = {.inconsistent = 1};
    });
  }
}

void add_mutex_imports(Imports& imports) {
  imports.model("pthread_mutex_init", mutex_init);
  imports.model("pthread_mutex_destroy", mutex_destroy);
  imports.model("pthread_mutex_lock", mutex_lock);
  imports.model("pthread_mutex_trylock", mutex_trylock);
  imports.model("pthread_mutex_timedlock", mutex_timedlock);
  imports.model("pthread_mutex_clocklock", mutex_clocklock);
  imports.model("pthread_mutex_unlock", mutex_unlock);
  imports.model("pthread_mutex_consistent", mutex_consistent);

  using A = MutexAttributes;
  imports.model("pthread_mutexattr_init", reset_attributes<A>);
  imports.model("pthread_mutexattr_destroy", destroy_attributes);
  imports.model("pthread_mutexattr_settype", set_attribute<A, &A::type, highest_type>);
  imports.model("pthread_mutexattr_gettype", get_attribute<A, &A::type>);
  imports.model("pthread_mutexattr_setpshared", set_attribute<A, &A::shared, PTHREAD_PROCESS_SHARED>);
  imports.model("pthread_mutexattr_getpshared", get_attribute<A, &A::shared>);
  imports.model("pthread_mutexattr_setrobust", set_attribute<A, &A::robust, PTHREAD_MUTEX_ROBUST>);
  imports.model("pthread_mutexattr_getrobust", get_attribute<A, &A::robust>);
  imports.model("pthread_mutexattr_setprotocol", set_protocol);
  imports.model("pthread_mutexattr_getprotocol", get_attribute<A, &A::protocol>);
}

}  // namespace shmcheck::sim
