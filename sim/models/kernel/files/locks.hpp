// Advisory file locks: those of `flock`, and POSIX and open-file record locks.
#pragma once

#include <fcntl.h>

#include <string_view>

#include "shmcheck/sim/models/kernel/files/inode.hpp"

namespace shmcheck::sim::files {

/// Serves `fcntl` for a lock command, which the trace calls `command_name`.
int control_record_lock(int descriptor, int command, std::string_view command_name, struct flock* request);

/// Closing any descriptor of a file ends all the POSIX locks that the process has on it.
void release_record_locks(Inode& inode);

}  // namespace shmcheck::sim::files
