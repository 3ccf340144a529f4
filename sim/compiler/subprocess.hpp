// Runs other programs, without a shell.
#pragma once

#include <string>
#include <vector>

namespace shmcheck::sim {

/// Runs `command`, found through PATH, on our own standard streams. Returns its exit code, or 128 plus
/// the signal that ended it. Throws `std::system_error` if it cannot be started.
int run_subprocess(const std::vector<std::string>& command);

/// What `command` writes to its standard output.
std::string subprocess_output(const std::vector<std::string>& command);

/// `command` as `exec` takes it. The result points into `command`.
std::vector<char*> argument_vector(const std::vector<std::string>& command);

}  // namespace shmcheck::sim
