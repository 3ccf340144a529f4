// Turns the programs that the user named into ones that can be started.
#pragma once

#include <vector>

#include "shmcheck/sim/cli/request.hpp"

namespace shmcheck::cli {

enum class World : std::uint8_t { Simulated, Real };

/// The job's commands, with source files built. For the simulator, every path is made absolute, so that
/// a trace replays from any folder.
std::vector<model::Command> prepare_commands(const std::vector<Program>& programs, World world);

/// `shmcheck-out/NAME` and `ending`, for a program that is called NAME once it is built.
std::string default_path(const Program& program, const std::string& ending);

}  // namespace shmcheck::cli
