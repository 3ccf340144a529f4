// Futexes whose word names an owner: those that inherit priority, and those on a thread's robust list.
// Libraries build their own robust mutexes from them.
#include <linux/futex.h>
#include <sys/syscall.h>

#include <algorithm>
#include <climits>

#include "shmcheck/sim/api/locals.hpp"
#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/kernel/clocks.hpp"
#include "shmcheck/sim/models/kernel/fail_with.hpp"
#include "shmcheck/sim/models/kernel/futexes/futexes.hpp"
#include "shmcheck/sim/models/kernel/futexes/object_calls.hpp"
#include "shmcheck/sim/models/kernel/futexes/wait_queue.hpp"
#include "shmcheck/sim/models/kernel/process.hpp"

namespace shmcheck::sim {
namespace {

struct RobustList {
  std::uintptr_t head;
  /// The thread that set the list. A forked child copies this struct, but must start without a list.
  ThreadId thread;
};

ThreadLocal<RobustList> own_list;

pid_t owner_in(Value word) { return static_cast<pid_t>(word & FUTEX_TID_MASK); }

int conclude_futex(int error) {
  if (error == 0) return conclude(0);
  describe("() = -1 {}", error_name(error));
  return fail_with(error);
}

/// FUTEX_LOCK_PI. The caller awaits the word itself, as if it entered the kernel only once the lock was free.
int lock_owned(const std::uint32_t* word, const Patience& patience) {
  assume(
      "A priority-inheriting futex never shows FUTEX_WAITERS, and is free only once it is unlocked or marked "
      "through a robust list.");
  begin_call_on(word, "futex lock");
  const pid_t own = disclose_pid(this_thread());
  int error = 0;
  const auto attempt = [&] {
    const pid_t owner = owner_in(update({word, sizeof *word}, Order::Acquire, [&](Value old) {
      return owner_in(old) == 0 ? std::optional((old & FUTEX_OWNER_DIED) | own) : std::nullopt;
    }));
    const bool is_a_thread = is_simulated_pid(owner);
    error = owner == 0 ? 0 : owner == own ? EDEADLK : is_a_thread ? EAGAIN : ESRCH;
    return error != EAGAIN;
  };
  fence(Order::SeqCst);
  if (patience.deadline_ns == 0) {
    attempt();
  } else if (await(attempt, patience) != WaitEnd::Done) {
    error = ETIMEDOUT;
  }
  fence(Order::SeqCst);
  return conclude_futex(error);
}

int lock_owned_until(const std::uint32_t* word, clockid_t clock, const timespec* time) {
  if (time == nullptr) return lock_owned(word, {});
  const timespec deadline = read_object(time, "futex");
  if (!is_valid(deadline)) return fail_with(EINVAL);
  // A deadline of 0 would mean a try.
  return lock_owned(word, {.deadline_ns = std::max<std::uint64_t>(deadline_ns(clock, deadline), 1)});
}

int unlock_owned(const std::uint32_t* word) {
  begin_call_on(word, "futex unlock");
  const auto is_own = [](Value old) { return owner_in(old) == pid_of(this_thread()); };
  fence(Order::SeqCst);
  const Value old = update({word, sizeof *word}, Order::Release, [&](Value found) {
    return is_own(found) ? std::optional<Value>(0) : std::nullopt;
  });
  fence(Order::SeqCst);
  return conclude_futex(is_own(old) ? 0 : EPERM);
}

/// Requeueing is modelled as waking: each woken waiter then takes the target lock itself.
long requeue_to_owned(const SystemCallArguments& arguments, long flags) {
  if (static_cast<int>(arguments[2]) != 1 || static_cast<int>(arguments[3]) < 0) return fail_with(EINVAL);
  const auto* word = reinterpret_cast<const std::uint32_t*>(arguments[0]);
  begin_call_on(word, "futex requeue");
  fence(Order::SeqCst);
  if (load({word, sizeof *word}) != static_cast<std::uint32_t>(arguments[5])) return conclude_futex(EAGAIN);
  const long count = std::min<long>(static_cast<int>(arguments[3]) + 1L, INT_MAX);
  return plain_futex_call(SystemCallArguments{arguments[0], FUTEX_WAKE | flags, count});
}

long serve_futex(const SystemCallArguments& arguments) {
  const auto word = [&](std::size_t index) {
    return reinterpret_cast<const std::uint32_t*>(arguments[index]);
  };
  const auto* time = reinterpret_cast<const timespec*>(arguments[3]);
  const long flags = static_cast<int>(arguments[1]) & ~FUTEX_CMD_MASK;
  switch (static_cast<int>(arguments[1]) & FUTEX_CMD_MASK) {
    case FUTEX_LOCK_PI: return lock_owned_until(word(0), CLOCK_REALTIME, time);
    case FUTEX_LOCK_PI2:
      return lock_owned_until(word(0), (flags & FUTEX_CLOCK_REALTIME) != 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC,
                              time);
    case FUTEX_TRYLOCK_PI: return lock_owned(word(0), no_patience);
    case FUTEX_UNLOCK_PI: return unlock_owned(word(0));
    case FUTEX_CMP_REQUEUE_PI: return requeue_to_owned(arguments, flags);
    case FUTEX_WAIT_REQUEUE_PI: {
      const SystemCallArguments wait{
          arguments[0], FUTEX_WAIT_BITSET | flags, arguments[2], arguments[3], 0, FUTEX_BITSET_MATCH_ANY};
      return plain_futex_call(wait) != 0 ? -1 : lock_owned(word(4), {});
    }
    default: return plain_futex_call(arguments);
  }
}

/// Null if unreadable, which ends the kernel's walk of a robust list. The read is not checked for races.
template <class T>
const T* if_readable(std::uintptr_t address) {
  const bool is_there = is_simulated(layout::pointer(address)) && address % alignof(T) == 0 &&
                        readable_extent(address, sizeof(T)).bytes == sizeof(T);
  return is_there ? layout::pointer<T>(address) : nullptr;
}

/// The lowest bit of a link says that its futex inherits priority.
std::uintptr_t entry_of(const robust_list* link) {
  return reinterpret_cast<std::uintptr_t>(link) & ~std::uintptr_t{1};
}

void mark_if_owned(std::uintptr_t address, bool is_pending) {
  const auto* word = if_readable<std::uint32_t>(address);
  if (word == nullptr) return;
  const pid_t own = pid_of(this_thread());
  const Value old = update({word, sizeof *word}, Order::Release, [&](Value found) {
    return owner_in(found) == own ? std::optional((found & FUTEX_WAITERS) | FUTEX_OWNER_DIED) : std::nullopt;
  });
  if (owner_in(old) == own) note_end_noticed(this_process());
  // Wake if the word has waiters, or is pending and free: the thread may have died between unlock and wake.
  if (owner_in(old) == own ? (old & FUTEX_WAITERS) == 0 : !is_pending || old != 0) return;
  fence(Order::SeqCst);
  WaitQueue(word, true).wake(1);
}

int set_robust_list(std::uintptr_t head, std::size_t size) {
  if (size != sizeof(robust_list_head)) return fail_with(EINVAL);
  assume(
      "A thread that sets a robust list of its own keeps that of its pthread mutexes too, unlike on Linux.");
  own_list.get() = {head, this_thread()};
  return 0;
}

}  // namespace

void add_futex_imports(Imports& imports) {
  add_to_system_calls(SYS_futex, serve_futex);
  add_system_call<set_robust_list>(imports, SYS_set_robust_list);
}

void abandon_robust_list() {
  const RobustList list = own_list.get();
  const auto* head =
      list.head != 0 && list.thread == this_thread() ? if_readable<robust_list_head>(list.head) : nullptr;
  if (head == nullptr) return;
  const std::uintptr_t pending = entry_of(head->list_op_pending);
  std::uintptr_t entry = entry_of(head->list.next);
  for (int count = 0; entry != list.head && count < ROBUST_LIST_LIMIT; ++count) {
    const auto* link = if_readable<robust_list>(entry);
    if (link == nullptr) return;
    // Read the link first: once the futex is marked, its next owner may change it.
    const std::uintptr_t next = entry_of(link->next);
    if (entry != pending) mark_if_owned(entry + head->futex_offset, false);
    entry = next;
  }
  if (pending != 0) mark_if_owned(pending + head->futex_offset, true);
}

}  // namespace shmcheck::sim
