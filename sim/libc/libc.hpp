// The C library as the program sees it: memory, strings, streams, environment, time and randomness.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "shmcheck/sim/load/imports.hpp"

namespace shmcheck::sim {

void add_libc_imports(Imports& imports);

/// Sets up the library in a new process, before any code of the program runs. Returns `environ`.
char** start_libc(char** argv, std::span<const std::string_view> environment);

/// Call just before `main`. Until then no allocation fails, since nobody could handle it.
void enable_allocation_faults();

/// Serves `syscall(number, ...)` if the number is one of the library's, with `errno` as `syscall` sets it.
std::optional<long> libc_syscall(long number, std::span<const long, 6> arguments);

/// What `exit` does after the exit handlers.
void flush_streams();

}  // namespace shmcheck::sim
