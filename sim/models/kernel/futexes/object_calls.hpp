// Opens and closes calls on an object in the program's memory, such as a futex word or a mutex.
#pragma once

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/cells.hpp"

namespace shmcheck::sim {

bool in_shared_memory(const void* address);

/// `begin_call` for a call on an object. It is a crash point only if the object is in shared memory.
void begin_call_on(const void* object, std::size_t size, std::string_view operation);

template <class Object>
void begin_call_on(const Object* object, std::string_view operation) {
  begin_call_on(object, sizeof(Object), operation);
}

/// `0`, or a name such as `EBUSY`.
std::string_view error_name(int error);

/// Describes the open call by its result, 0 or an error number, and returns that.
int conclude(int error);

/// For `try` functions: a deadline that has already passed.
inline constexpr Patience no_patience{.deadline_ns = 0};

}  // namespace shmcheck::sim
