// Files, descriptors and mappings, as the other parts of the simulated system see them.
#pragma once

#include <sys/stat.h>
#include <sys/types.h>

#include <cstddef>

#include "shmcheck/model/records/outside_effects.hpp"
#include "shmcheck/sim/base/function_ref.hpp"
#include "shmcheck/sim/load/imports.hpp"

namespace shmcheck::sim {

namespace files {
struct ProcessFiles;
}

void add_file_imports(Imports& imports);

// For stdio streams. These behave as the system calls do, and take pointers into the program's memory.
int open_file(const char* path, int flags, mode_t mode);
int close_descriptor(int descriptor);
ssize_t read_descriptor(int descriptor, void* buffer, std::size_t size);
ssize_t write_descriptor(int descriptor, const void* buffer, std::size_t size);
off_t seek_descriptor(int descriptor, off_t offset, int whence);

/// Takes what is written to a descriptor for which `is_captured_output` holds.
void write_captured(int descriptor, std::string_view text);
/// From now on, each execution keeps all that it prints.
void keep_output_for_effects(bool keeps);
/// After an execution, outside any thread: that output, and how its files differ from the real ones.
model::OutsideEffects effects_on_files();

/// A descriptor of a new file that has no name.
int open_temporary_file();
/// The path by which the host finds the file that this one means to the calling process.
std::string_view host_path(std::string_view path);

/// Whether writes to the descriptor only go to the process's captured output.
bool is_captured_output(int descriptor);

// For named semaphores. The caller has begun the call, and `shm_name` is the model's own string.
/// Maps the one-page object /dev/shm/`shm_name`. A new one is sized and initialised before its name appears.
/// Null, with `errno`, on failure.
void* open_named_page(const char* shm_name, int flags, mode_t mode, FunctionRef<void(void*)> initialise);
/// False if the address is not one that `open_named_page` has returned more often than it has been closed.
bool close_named_page(void* address);
int unlink_shm_name(const char* shm_name);

/// Sets up a new rank's descriptors: 0 reads as empty, 1 and 2 are captured.
void open_standard_descriptors();
/// The first runs in the parent, just before `fork` copies its locals; the second in the child.
void prepare_descriptors_for_fork();
void adopt_descriptors_after_fork();
/// For a new program: a child's copy of the caller's descriptors, or else the descriptors themselves, with
/// the locks. It must adopt them before anything else.
files::ProcessFiles& copy_descriptors();
files::ProcessFiles& hand_over_descriptors();
void adopt_descriptors(files::ProcessFiles& files);
void close_descriptors_on_exec();
/// Closes every descriptor from this one on.
void close_descriptors_from(int lowest);
/// As `dup2`, except that a descriptor which stays where it is no longer closes on exec.
int move_descriptor_for_exec(int from, int to);
/// An error number, or 0 if the path is that of a real file that may be executed.
int check_executable(std::string_view path);
/// At the end of a process, however it ends.
void close_all_descriptors();

/// Once every process has ended, outside any thread: ends with a finding if a child has failed unnoticed, or
/// a named object is left.
void report_leaks();

}  // namespace shmcheck::sim
