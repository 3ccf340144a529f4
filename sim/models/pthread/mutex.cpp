// Mutexes of every type, robust ones included.
#include "shmcheck/sim/models/pthread/mutex.hpp"

#include <pthread.h>

#include <map>
#include <memory_resource>
#include <vector>

#include "shmcheck/sim/api/mappings.hpp"
#include "shmcheck/sim/api/reductions.hpp"
#include "shmcheck/sim/models/kernel/process.hpp"
#include "shmcheck/sim/models/pthread/lost_wake_ups.hpp"

namespace shmcheck::sim {
namespace {

static_assert(sizeof(Mutex) == sizeof(pthread_mutex_t));
static_assert(sizeof(MutexAttributes) == sizeof(pthread_mutexattr_t));
static_assert(offsetof(Mutex, attributes) == offsetof(pthread_mutex_t, __data.__kind));

constexpr int highest_type = PTHREAD_MUTEX_ADAPTIVE_NP;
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

std::pmr::vector<HeldMutex>& held_robust_mutexes() { return robust_lists.get().of_thread[thread_key()]; }

/// glibc waits for a robust mutex on a shared futex, whatever its attributes say.
bool wakes_other_processes(MutexAttributes attributes) {
  return attributes.shared != 0 || attributes.robust != 0;
}

/// Whether POSIX defines an error for an unlock by a thread that does not hold the mutex.
bool checks_owner(MutexAttributes attributes) {
  return attributes.type == PTHREAD_MUTEX_RECURSIVE || attributes.type == PTHREAD_MUTEX_ERRORCHECK ||
         attributes.robust != 0;
}

bool is_plain(MutexAttributes attributes) {
  return !checks_owner(attributes) && attributes.protocol == PTHREAD_PRIO_NONE;
}

/// The kernel passes on the wake-up of a killed waiter only if the mutex is robust or inherits priority.
bool can_lose_wake_ups(const Mutex* mutex, MutexAttributes attributes) {
  return attributes.robust == 0 && attributes.protocol == PTHREAD_PRIO_NONE &&
         can_lose_waiters(mutex, attributes.shared != 0);
}

std::optional<Moment> latest_unlock(const void* mutex) {
  static_cast<const Mutex*>(mutex)->state.load();
  return find_earlier_write([](Value, Value after) { return after == 0; });
}

constexpr WakeRules mutex_wake_rules{.latest_release = latest_unlock, .always_wakes = false};

MutexAttributes attributes_of(const Mutex* mutex, std::string_view operation) {
  const MutexAttributes attributes = read_object(&mutex->attributes, operation);
  if (attributes.type > highest_type) end_with_misuse(operation, "with a mutex that is not initialised");
  return attributes;
}

/// The fast path of `require_held`, once the attributes have been read: their page exists.
bool is_plainly_held(const Mutex* mutex) {
  return layout::address(mutex) % page_bytes + sizeof *mutex <= page_bytes &&
         std::bit_cast<MutexState>(mutex->state).owner == owner_tag();
}

/// Tries to lock for the thread whose `owner_tag` is `caller`. `EBUSY` if it has to wait.
int take(MutexState& state, MutexAttributes attributes, std::uint32_t caller) {
  if (state.owner == 0) {
    if (state.unrecoverable != 0) return ENOTRECOVERABLE;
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
  if (state.owner != owner_tag() || state.unrecoverable != 0) return EPERM;
  if (state.depth > 0) {
    --state.depth;
    return state.inconsistent != 0 ? ENOTRECOVERABLE : 0;
  }
  state = {.unrecoverable = state.inconsistent};
  return 0;
}

/// What becomes of a mutex that the caller finds unrecoverable.
enum class OnUnrecoverable : std::uint8_t { Restores, KeepsLocked };

int take_mutex(Mutex* mutex, std::string_view operation, const Patience& patience,
               OnUnrecoverable on_unrecoverable) {
  const MutexAttributes attributes = attributes_of(mutex, operation);
  int error = 0;
  bool first_level = false;
  const std::uint32_t caller = owner_tag();
  const auto edit = [&](MutexState& state) {
    error = take(state, attributes, caller);
    first_level = state.depth == 0;
    if (error == ENOTRECOVERABLE && on_unrecoverable == OnUnrecoverable::KeepsLocked)
      state.owner = caller % (1U << owner_bits);
  };
  const auto is_busy = [&](MutexState state) { return take(state, attributes, caller) == EBUSY; };
  const auto attempt = [&] {
    mutex->state.update(Order::Acquire, edit);
    return error != EBUSY;
  };
  const bool is_shared = wakes_other_processes(attributes);
  const Awaiting awaiting(mutex);
  WaitEnd end = WaitEnd::Done;
  if (can_lose_wake_ups(mutex, attributes)) {
    end = acquire_or_sleep(mutex, mutex_wake_rules, attempt, patience);
  } else if (!patience.deadline_ns && !can_miss_releases(mutex, is_shared)) {
    if (!is_plain(attributes) || !lock_in_any_order(mutex->state.target()))
      mutex->state.update_when_free(Order::Acquire, is_busy, edit);
  } else {
    end = acquire(mutex, is_shared, attempt, patience);
  }
  if (end != WaitEnd::Done) return ETIMEDOUT;
  if (error == EAGAIN) unsupported(text("a mutex locked recursively more than {} times", max_depth));
  if (attributes.robust != 0 && first_level && (error == 0 || error == EOWNERDEAD))
    held_robust_mutexes().push_back({mutex, in_shared_memory(mutex)});
  if (attributes.robust != 0 && can_lose_waiters(mutex, true))
    assume("A process that is killed in a call on a robust mutex takes no wake-up from other waiters.");
  return error;
}

int mutex_init(Mutex* mutex, const MutexAttributes* attributes) {
  return init_mutex(mutex, read_attributes(attributes, "pthread_mutex_init"), "pthread_mutex_init");
}

int mutex_destroy(Mutex* mutex) { return destroy_mutex(mutex, "pthread_mutex_destroy"); }

// These two are flattened, as most programs with threads spend their calls here.
[[gnu::flatten]] int mutex_lock(Mutex* mutex) {
  begin_use(mutex, "pthread_mutex_lock");
  return conclude(lock_mutex(mutex, "pthread_mutex_lock"));
}

[[gnu::flatten]] int mutex_unlock(Mutex* mutex) {
  begin_use(mutex, "pthread_mutex_unlock");
  return conclude(unlock_mutex(mutex, "pthread_mutex_unlock"));
}

int mutex_trylock(Mutex* mutex) {
  begin_use(mutex, "pthread_mutex_trylock");
  const int error = try_mutex(mutex, "pthread_mutex_trylock");
  if (error != ENOTRECOVERABLE || mutex->attributes.protocol != PTHREAD_PRIO_NONE) return conclude(error);
  describe("() = ENOTRECOVERABLE (and glibc, up to 2.42 at least, leaves it locked)");
  return error;
}

int mutex_timedlock(Mutex* mutex, const timespec* time) {
  return lock_mutex_until(mutex, CLOCK_REALTIME, time, "pthread_mutex_timedlock");
}

int mutex_clocklock(Mutex* mutex, clockid_t clock, const timespec* time) {
  if (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC) return EINVAL;
  return lock_mutex_until(mutex, clock, time, "pthread_mutex_clocklock");
}

int mutex_consistent(Mutex* mutex) {
  begin_use(mutex, "pthread_mutex_consistent");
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

bool queues_waiters(const Mutex* mutex, std::string_view operation) {
  return can_miss_releases(mutex, wakes_other_processes(attributes_of(mutex, operation)));
}

void require_held(const Mutex* mutex, std::string_view operation) {
  const std::uint32_t owner = glance_at_owner(mutex, operation);
  if (owner != owner_tag() && !has_inherited(mutex, owner))
    end_with_foreign_unlock(operation, "mutex", owner);
}

int try_mutex(Mutex* mutex, std::string_view operation) {
  const MutexAttributes attributes = attributes_of(mutex, operation);
  const bool inherits = attributes.protocol != PTHREAD_PRIO_NONE;
  // glibc locks the word before it finds the mutex unrecoverable, and only its other paths unlock it again.
  const int error = take_mutex(mutex, operation, no_patience,
                               inherits ? OnUnrecoverable::Restores : OnUnrecoverable::KeepsLocked);
  // In glibc, the owner's trylock gives EDEADLK only for a robust or priority-inheriting mutex.
  const bool hides_deadlock = error == EDEADLK && attributes.robust == 0 && !inherits;
  return error == ETIMEDOUT || hides_deadlock ? EBUSY : error;
}

int lock_mutex(Mutex* mutex, std::string_view operation, const Patience& patience) {
  return take_mutex(mutex, operation, patience, OnUnrecoverable::Restores);
}

int unlock_mutex(Mutex* mutex, std::string_view operation) {
  const MutexAttributes attributes = attributes_of(mutex, operation);
  if (unlock_in_any_order(mutex->state.target())) return 0;
  const bool has_sleepers = can_lose_wake_ups(mutex, attributes);
  const bool gives_error = checks_owner(attributes);
  if (!gives_error && !is_plainly_held(mutex)) require_held(mutex, operation);
  int error = 0;
  bool released = true;
  if (!is_plain(attributes)) {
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
  if (has_sleepers) note_release(mutex);
  announce_release(mutex, wakes_other_processes(attributes));
  return 0;
}

int init_mutex(Mutex* mutex, MutexAttributes attributes, std::string_view operation) {
  require_idle_to_initialise(mutex, sizeof *mutex, operation);
  write_object(mutex, Mutex{.attributes = attributes}, operation);
  return 0;
}

int destroy_mutex(Mutex* mutex, std::string_view operation) {
  begin_use(mutex, operation);
  const MutexAttributes attributes = attributes_of(mutex, operation);
  // The owner in an unrecoverable mutex is a thread whose `try_mutex` has failed.
  const bool is_spent = attributes.robust != 0 && mutex->state.load().unrecoverable != 0;
  if (!is_spent && !require_idle_to_destroy(mutex, operation) && attributes.robust == 0)
    return conclude(EBUSY);
  mark_destroyed(mutex, sizeof *mutex, operation);
  return conclude(0);
}

int lock_mutex_until(Mutex* mutex, clockid_t clock, const timespec* time, std::string_view operation) {
  begin_use(mutex, operation);
  const std::optional<Patience> patience = patience_until(clock, time, operation);
  const int error = lock_mutex(mutex, operation, patience.value_or(no_patience));
  // An invalid `time` is an error only if the caller has to wait.
  return conclude(error == ETIMEDOUT && !patience ? EINVAL : error);
}

void abandon_robust_mutexes() {
  const auto list = robust_lists.get().of_thread.find(thread_key());
  if (list == robust_lists.get().of_thread.end()) return;
  for (std::pmr::vector<HeldMutex>& held = list->second; !held.empty(); held.pop_back()) {
    Mutex* mutex = held.back().mutex;
    const auto page = reinterpret_cast<std::uintptr_t>(mutex) / page_bytes * page_bytes;
    // The kernel walks the list through the dying process's own mappings, and stops at a gap.
    if (held.back().in_mapping && !is_mapped(reinterpret_cast<void*>(page), page_bytes)) break;
    mutex->state.update(Order::Release, [](MutexState& state) {
      if (state.owner == owner_tag()) state = {.inconsistent = 1};
    });
    note_end_noticed(this_process());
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
