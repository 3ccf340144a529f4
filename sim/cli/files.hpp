// The files that the command reads and writes on the user's behalf.
#pragma once

#include <string>
#include <vector>

#include "shmcheck/sim/cli/request.hpp"

namespace shmcheck::cli {

/// Throws unless a file could be written at `path`. Changes nothing.
void require_writable(const std::string& path);

/// Throws if writing `output` would destroy `other`.
void require_distinct(const std::string& output, const std::string& other);

enum class World : std::uint8_t { Simulated, Real };

/// The job's commands, with source files built. For the simulator, every path is made absolute, so that
/// a trace replays from any folder.
std::vector<model::Command> prepare_commands(const std::vector<Program>& programs, World world);

/// `shmcheck-out/NAME` and `ending`, for a program called NAME. Creates the folder.
std::string default_path(const std::string& program, const std::string& ending);

std::string without_extension(const std::string& path);

/// With `suffix` before the extension.
std::string with_suffix(const std::string& path, const std::string& suffix);

/// Such as a terminal, a pipe or /dev/null.
bool is_device(const std::string& path);

/// The picture that goes with a trace.
std::string picture_path(const std::string& trace_path);

std::string own_executable();

}  // namespace shmcheck::cli
