// The C library as the program sees it: memory, strings, streams, environment, time and randomness.
#pragma once

#include <csetjmp>

#include "shmcheck/sim/load/imports.hpp"

namespace shmcheck::sim {

void add_libc_imports(Imports& imports);

/// What the first thread of each rank runs: sets up the library, and runs the constructors and `main`.
void start_rank(void* unused);

/// Runs the destructors of the calling thread's `thread_local` objects.
void run_thread_destructors();

[[noreturn]] void exit_process(int status);

namespace libc {
/// As `getenv`.
char* find_variable(std::string_view name, std::string_view operation);
/// Of the function that has filled the buffer by `setjmp`.
std::uint64_t stack_pointer_in(const __jmp_buf_tag& buffer);
}  // namespace libc

/// The calling thread's processors, for a new thread to inherit. Null stands for all.
const unsigned char* affinity_mask();
void set_affinity_mask(const unsigned char* mask);

/// Called just before a `fork`, and in its child before the handlers. The thread library sets them.
inline void (*on_fork_in_parent)() = nullptr;
inline void (*on_fork_in_child)() = nullptr;

/// Call just before `main`. Until then no allocation fails, since the program could not handle it.
void enable_allocation_faults();

/// What `exit` does after the exit handlers.
void flush_streams();

}  // namespace shmcheck::sim
