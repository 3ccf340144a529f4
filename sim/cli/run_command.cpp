// `shmcheck run`: hands a job to the runtime's launcher.
#include <stdexcept>

#include "shmcheck/impl/launcher/launcher.hpp"
#include "shmcheck/sim/cli/commands.hpp"
#include "shmcheck/sim/cli/programs.hpp"

namespace shmcheck::cli {

int execute(const RunRequest& request) {
  LaunchOptions options{.environment = request.environment};
  for (const model::Command& command : prepare_commands(request.programs, World::Real)) {
    options.commands.push_back({command.program, command.arguments, command.ranks});
  }
  if (request.kill_rank) {
    options.kill =
        PlannedKill{*request.kill_rank, request.seed, std::chrono::milliseconds(request.kill_within_ms)};
  }
  const Result<int> status = launch(options);
  if (!status) throw std::runtime_error(status.error().message().c_str());
  return *status;
}

}  // namespace shmcheck::cli
