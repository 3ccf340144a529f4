#include "shmcheck/sim/models/pthread/misuse.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include "shmcheck/sim/api/processes.hpp"
#include "shmcheck/sim/models/kernel/futexes/wait_queue.hpp"

namespace shmcheck::sim {
namespace {

constexpr std::uint32_t destroyed_word = 0xde57de57;

/// A link of a list that is never changed, so that a forked child can share its parent's.
struct ReadHold {
  const void* address;
  std::uint64_t identity;
  /// As wide as `holder`, so that the struct has no padding.
  std::uint32_t is_shared;
  ThreadId holder;
  const ReadHold* next;
};

struct LockUser {
  std::uint64_t awaited = 0;
  const ReadHold* read_holds = nullptr;
};

struct LockUsers {
  std::pmr::vector<LockUser> by_thread{arena()};
  bool has_destroyed_any = false;
};

ExecutionLocal<LockUsers> lock_users;
/// `LockUser::read_holds` once more, for `fork` to copy.
ThreadLocal<const ReadHold*> own_read_holds;

LockUser& own_use() {
  std::pmr::vector<LockUser>& users = lock_users.get().by_thread;
  const ThreadId own = thread_key();
  if (users.size() <= own) users.resize(thread_bound());
  return users[own];
}

/// Checks that the word exists, but not for races: misuse is the better explanation of one.
std::uint32_t glance(const void* object, std::string_view operation) {
  std::uint32_t word = 0;
  if (readable_bytes(object, sizeof word, operation) < sizeof word)
    check_read(object, sizeof word, operation);
  std::memcpy(&word, object, sizeof word);
  return word;
}

std::uint32_t tag_in(Value word) { return static_cast<std::uint32_t>(word >> owner_shift); }

/// The lock's owner according to `word`, or else one of its readers that is not ending, or else `none`.
ThreadId holder_of(const void* lock, Value word) {
  if (tag_in(word) != 0) return tag_in(word) - 1;
  if (word == 0) return none;
  const std::uint64_t identity = byte_identity(lock);
  for (const LockUser& user : lock_users.get().by_thread) {
    for (const ReadHold* hold = user.read_holds; hold != nullptr; hold = hold->next) {
      if (hold->identity == identity && !is_ending(hold->holder)) return hold->holder;
    }
  }
  return none;
}

Value load_word(const void* lock) { return load({lock, sizeof(std::uint32_t)}); }

[[noreturn]] void end_with_held_lock(std::string_view operation, ThreadId holder) {
  end_with_misuse(operation, holder == thread_key() ? "of a lock that the caller holds"
                             : is_ending(holder)    ? "of a lock that a thread still held when it ended"
                                                    : "of a lock that another thread holds");
}

/// Equal links are kept once, so taking a lock again and again costs no memory.
const ReadHold* kept(const ReadHold& hold) {
  return reinterpret_cast<const ReadHold*>(interned(intern(std::as_bytes(std::span(&hold, 1)))).data());
}

const ReadHold* without(const ReadHold* list, const ReadHold* dropped) {
  if (list == dropped) return list->next;
  ReadHold copy = *list;
  copy.next = without(list->next, dropped);
  return kept(copy);
}

void set_read_holds(const ReadHold* list) { own_use().read_holds = own_read_holds.get() = list; }

}  // namespace

std::uint32_t glance_at_owner(const void* lock, std::string_view operation) {
  return tag_in(glance(lock, operation));
}

bool has_inherited(const void* lock, std::uint32_t tag) {
  if (thread_key() != this_process() || in_shared_memory(lock)) return false;
  for (ProcessId ancestor = parent_of(this_process()); ancestor != none; ancestor = parent_of(ancestor)) {
    if (ancestor + 1 == tag) return true;
  }
  return false;
}

void end_with_misuse(std::string_view operation, std::string_view problem) {
  end_with_finding(model::BugKind::BadUsage, text("{} {}", operation, problem));
}

void end_with_foreign_unlock(std::string_view operation, std::string_view noun, std::uint32_t tag) {
  end_with_misuse(operation, text("with a {} that {}", noun,
                                  tag == 0 ? "the caller does not hold" : "another thread holds"));
}

void require_not_destroyed(const void* object, std::string_view operation) {
  if (lock_users.get().has_destroyed_any && glance(object, operation) == destroyed_word)
    end_with_misuse(operation, "with an object that has been destroyed");
}

void mark_destroyed(void* object, std::size_t size, std::string_view operation) {
  check_write(object, size, operation);
  std::memcpy(object, &destroyed_word, sizeof destroyed_word);
  lock_users.get().has_destroyed_any = true;
}

Awaiting::Awaiting(const void* object) : outer_(std::exchange(own_use().awaited, byte_identity(object))) {}
Awaiting::~Awaiting() { own_use().awaited = outer_; }

std::uint64_t awaited_by(ThreadId thread) {
  const std::pmr::vector<LockUser>& users = lock_users.get().by_thread;
  return thread < users.size() ? users[thread].awaited : 0;
}

void require_no_waiter(const void* object, std::string_view operation) {
  if (is_private(object)) return;
  const std::uint64_t identity = byte_identity(object);
  bool is_awaited = WaitQueue::has_sleeper_at(object);
  for (ThreadId thread = 0; thread < lock_users.get().by_thread.size(); ++thread)
    is_awaited |= awaited_by(thread) == identity && !is_ending(thread);
  if (is_awaited) end_with_misuse(operation, "of an object that another thread is waiting with");
}

void require_idle_to_initialise(const void* lock, std::size_t size, std::string_view operation) {
  const ThreadId holder = holder_of(lock, glance(lock, operation));
  if (holder != none && !is_ending(holder) && layout::address(lock) % sizeof(std::uint32_t) == 0) {
    begin_call_on(lock, size, operation);
    // The bytes are a held lock only if a call on this very object put them there.
    if (holder_of(lock, load_word(lock)) == holder && source_of_last_read().is_a_model)
      end_with_held_lock(operation, holder);
  }
  require_no_waiter(lock, operation);
}

void require_ordered_after_use(std::string_view operation) {
  const Source source = source_of_last_read();
  if (source.is_a_model && source.is_unordered)
    end_with_misuse(operation, "of an object that another thread may still be using");
}

bool require_idle_to_destroy(const void* lock, std::string_view operation) {
  const ThreadId holder = holder_of(lock, load_word(lock));
  if (holder == none) require_ordered_after_use(operation);
  if (holder != none && source_of_last_read().is_a_model && !is_ending(process_of(holder)))
    end_with_held_lock(operation, holder);
  require_no_waiter(lock, operation);
  return holder == none;
}

void note_read_hold(const void* lock) {
  set_read_holds(kept(
      {lock, byte_identity(lock), in_shared_memory(lock) ? 1U : 0U, thread_key(), own_read_holds.get()}));
}

bool drop_read_hold(const void* lock) {
  const std::uint64_t identity = byte_identity(lock);
  for (const ReadHold* hold = own_read_holds.get(); hold != nullptr; hold = hold->next) {
    // A forked child inherits the holds of private locks only.
    if (hold->is_shared != 0 ? hold->identity != identity || hold->holder != thread_key()
                             : hold->address != lock)
      continue;
    set_read_holds(without(own_read_holds.get(), hold));
    return true;
  }
  return false;
}

}  // namespace shmcheck::sim
