// The life of POSIX threads, for the models that are built on them.
#pragma once

#include <cstdint>
#include <string_view>

#include "shmcheck/sim/api/cells.hpp"
#include "shmcheck/sim/load/imports.hpp"

namespace shmcheck::sim {

/// A `pthread_t` points to a `Claim` in the program's memory. So a failed try to join that races with another
/// join or a detach is found as a data race, without any event.
enum class Claim : std::uint8_t { Joinable, Detached, BeingJoined, Joined };
using ThreadHandle = Claim*;

void add_thread_imports(Imports& imports);

ThreadHandle own_handle();
/// As `pthread_self`.
ThreadHandle tell_own_handle();

/// Not a temporary, so that `pthread_join` is a tail call.
inline constexpr Patience endless_patience;

// These call `begin_call` themselves, and return 0 or an error number.
int create_thread(ThreadHandle* handle, Claim claim, const void* routine, std::uint64_t argument,
                  std::string_view operation);
template <class Result>
int join_thread(ThreadHandle handle, Result* result, std::string_view operation,
                const Patience& patience = endless_patience);
int detach_thread(ThreadHandle handle, std::string_view operation);

/// In an open call: starts a detached thread that runs a model's own `body`, and then ends as any other.
void start_library_thread(void (*body)(void*), void* argument);
/// Called in a thread's last call. The OpenMP library sets it.
inline void (*on_thread_exit)() = nullptr;

/// Ends the calling thread in the middle of its routine.
[[noreturn]] void leave_thread(std::uint64_t result);
/// The same, once its stack has nothing more to clean up.
[[noreturn]] void end_routine(std::uint64_t result);

/// In a forked child: keeps the `pthread_t` that the caller had in the parent valid.
void keep_own_handle();

}  // namespace shmcheck::sim
