// What the files of the C library offer to each other.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "shmcheck/sim/api/locals.hpp"
#include "shmcheck/sim/load/imports.hpp"
#include "shmcheck/sim/models/kernel/fail_with.hpp"
#include "shmcheck/sim/models/libc/libc.hpp"

namespace shmcheck::sim::libc {

void add_address_imports(Imports& imports);
void add_allocation_imports(Imports& imports);
void add_calendar_imports(Imports& imports);
void add_dynamic_loading_imports(Imports& imports);
void add_environment_imports(Imports& imports);
void add_exec_imports(Imports& imports);
void add_exit_imports(Imports& imports);
void add_fork_imports(Imports& imports);
void add_jump_imports(Imports& imports);
void add_locale_imports(Imports& imports);
void add_message_imports(Imports& imports);
void add_number_imports(Imports& imports);
void add_option_imports(Imports& imports);
void add_path_imports(Imports& imports);
void add_pattern_imports(Imports& imports);
void add_print_imports(Imports& imports);
void add_pure_imports(Imports& imports);
void add_random_imports(Imports& imports);
void add_scan_imports(Imports& imports);
void add_sorting_imports(Imports& imports);
void add_stdio_imports(Imports& imports);
void add_stream_imports(Imports& imports);
void add_string_imports(Imports& imports);
void add_system_imports(Imports& imports);

/// Sets up the library of a new program, and runs its constructors and `main`. There is at least one
/// argument.
[[noreturn]] void start_main(std::span<const std::string_view> arguments,
                             std::span<const std::string_view> entries);
char** start_environment(std::span<const std::string_view> entries);
void start_messages(char* program_name);
void start_options();
void start_streams();

/// As `malloc`, which may fail under the `errors` fault.
void* allocate(std::size_t size, std::string_view operation);
void* reallocate(void* block, std::size_t size, std::string_view operation);
char* duplicate(std::string_view string, std::string_view operation);

/// The program's `environ`.
char** current_environment(std::string_view operation);

}  // namespace shmcheck::sim::libc
