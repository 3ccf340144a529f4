// Turns the programs that the user named into ones that can be started.
#pragma once

#include <vector>

#include "shmcheck/sim/cli/request.hpp"

namespace shmcheck::cli {

enum class World : std::uint8_t { Simulated, Real };

/// The job's commands, with source files built. For the simulator, every path is made absolute, so that
/// a trace replays from any folder.
std::vector<model::Command> prepare_commands(const std::vector<Program>& programs, World world);

/// Links a job's programs again with each library that a check finds them to open.
class OpenedLibraries {
 public:
  explicit OpenedLibraries(model::Job& job) : job_(job), as_built_(job.commands) {}

  /// Whether the report asks for a library that the job now has, so that the check is to be made again.
  bool add_missing(const model::Report& report);

 private:
  model::Job& job_;
  std::vector<model::Command> as_built_;
  std::vector<std::string> paths_;
};

/// `shmcheck-out/NAME` and `ending`, for a program that is called NAME once it is built.
std::string default_path(const Program& program, const std::string& ending);

}  // namespace shmcheck::cli
