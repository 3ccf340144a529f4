#include "shmcheck/sim/cli/check_setup.hpp"

#include <unistd.h>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "shmcheck/model/records/coverage.hpp"
#include "shmcheck/sim/cli/programs.hpp"
#include "shmcheck/traces/suppression_file.hpp"

namespace shmcheck::cli {

model::Job prepare_job(const CheckRequest& request) {
  model::Job job = request.job;
  for (const std::string& path : request.suppression_paths) {
    for (const model::Suppression& rule : traces::read_suppressions(path)) {
      if (std::ranges::count(job.suppressions, rule) == 0) job.suppressions.push_back(rule);
    }
  }
  job.commands = prepare_commands(request.programs, World::Simulated);
  if (job.nodes > model::rank_count(job)) {
    throw std::runtime_error(fmt::format("--nodes {} is more than the job's number of ranks, {}", job.nodes,
                                         model::rank_count(job)));
  }
  return job;
}

/// A library's stress test was sized for a whole machine, so its workers share half of this one's memory.
static std::uint32_t memory_mib_of(const CheckRequest& request) {
  if (request.memory_mib != 0) return request.memory_mib;
  if (!request.job.is_in_build) return CheckRequest::default_memory_mib;
  const auto machine_mib = static_cast<std::uint32_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) >> 20);
  return std::max(CheckRequest::default_memory_mib, machine_mib / 2 / sim::worker_count(request.options));
}

sim::WorkerLimits limits_of(const CheckRequest& request) {
  // A budget too short to tell a hang is not stretched to the limit of silence. Less than a second tells
  // nothing.
  const double budget_ms = 1000 * std::max(request.options.seconds.value_or(INFINITY), 1.0);
  const bool is_short = budget_ms < request.job.limits.silence_ms;
  return {memory_mib_of(request),
          is_short ? std::optional(static_cast<std::uint32_t>(budget_ms)) : std::nullopt};
}

model::Coverage lines_to_cover(const model::Job& job, traces::DwarfSymbols& symbols) {
  model::Coverage lines;
  for (const model::Command& command : job.commands)
    add_coverage(lines, symbols.synchronising_lines(command.program));
  return lines;
}

}  // namespace shmcheck::cli
