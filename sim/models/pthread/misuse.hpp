// Finds the uses of mutexes and their kin that POSIX leaves undefined.
//
// These checks look at memory and at other threads without events. That is sound because initialising and
// destroying are plain writes: where the answer could depend on the order of replay, there is a data race.
#pragma once

#include <cstdint>
#include <string_view>

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/api/threads.hpp"
#include "shmcheck/sim/models/kernel/futexes/object_calls.hpp"

namespace shmcheck::sim {

// The first word of every lock names its exclusive owner in the same bits. They are high ones, so that a
// small number left in the memory is no owner. The highest bit is set only in a destroyed object.
inline constexpr int owner_shift = 20;
inline constexpr int owner_bits = 11;
static_assert(max_threads < 1U << owner_bits);

/// The calling thread as the owner of a lock; never 0.
inline std::uint32_t owner_tag() { return thread_key() + 1; }

/// The `owner_tag` in the first word of a lock, read without an event. Whether it is the caller's own is
/// exact.
std::uint32_t glance_at_owner(const void* lock, std::string_view operation);

/// Whether the caller is a forked child that got the lock from the thread with this tag, as a copy.
bool has_inherited(const void* lock, std::uint32_t tag);

/// Ends with a `bad-usage`, such as `pthread_mutex_unlock` `of a mutex that is not locked`.
[[noreturn]] void end_with_misuse(std::string_view operation, std::string_view problem);

/// For an unlock by a thread that does not hold the lock. `tag` is the owner's, or 0.
[[noreturn]] void end_with_foreign_unlock(std::string_view operation, std::string_view noun,
                                          std::uint32_t tag);

void require_not_destroyed(const void* object, std::string_view operation);

/// Opens a call on an object, which must not have been destroyed.
template <class Object>
void begin_use(const Object* object, std::string_view operation) {
  begin_call_on(object, operation);
  require_not_destroyed(object, operation);
}

/// Counts as a write of the whole object.
void mark_destroyed(void* object, std::size_t size, std::string_view operation);

/// While this lives, the calling thread waits for the object, or will need it before its call returns.
class Awaiting {
 public:
  explicit Awaiting(const void* object);
  Awaiting(const Awaiting&) = delete;
  Awaiting& operator=(const Awaiting&) = delete;
  ~Awaiting();

 private:
  std::uint64_t outer_;
};

/// The `byte_identity` of what the thread is `Awaiting`, or 0.
std::uint64_t awaited_by(ThreadId thread);

/// Before an object is initialised or destroyed. Waiters that have been woken or killed do not count.
void require_no_waiter(const void* object, std::string_view operation);

/// Before a lock is initialised. Its memory may hold anything, such as a copy of another lock.
void require_idle_to_initialise(const void* lock, std::size_t size, std::string_view operation);

/// Before an object is destroyed, just after a `load` of its word. It would be a data race, but misuse says
/// more.
void require_ordered_after_use(std::string_view operation);

/// Before a lock is destroyed, in an open call. False if it is locked, but by nobody who could unlock it.
bool require_idle_to_destroy(const void* lock, std::string_view operation);

// Which threads hold a read-write lock for reading. The lock's word only counts them.
void note_read_hold(const void* lock);
/// False if the caller has no such hold.
bool drop_read_hold(const void* lock);

}  // namespace shmcheck::sim
