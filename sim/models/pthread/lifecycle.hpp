// The life of POSIX threads, for the models that are built on them.
#pragma once

#include <cstdint>
#include <string_view>

#include "shmcheck/sim/api/cells.hpp"
#include "shmcheck/sim/load/imports.hpp"

namespace shmcheck::sim {

/// A `pthread_t` points to one of these, in the program's memory. So a join that races with another
/// join, or with a detach, is a data race, and costs no event.
enum class Claim : std::uint8_t { Joinable, Detached, Joined };
using ThreadHandle = Claim*;

void add_thread_imports(Imports& imports);

ThreadHandle own_handle();

// Whole calls, which return 0 or an error number.
int create_thread(ThreadHandle* handle, Claim claim, const void* routine, std::uint64_t argument,
                  std::string_view operation);
int join_thread(ThreadHandle handle, std::uint64_t& result, std::string_view operation,
                const Patience& patience = {});
int detach_thread(ThreadHandle handle, std::string_view operation);

/// Ends the calling thread in the middle of its routine.
[[noreturn]] void leave_thread(std::uint64_t result);

/// In the child of a `fork`: the handle that the caller had in the parent names it here too.
void keep_own_handle();

}  // namespace shmcheck::sim
