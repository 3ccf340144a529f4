// Runs a job as real processes on this host, and serves them PMI-1.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "shmcheck/impl/base/result.hpp"

namespace shmcheck {

inline constexpr std::uint32_t max_launch_ranks = 255;

/// One program of a job, and how many consecutive ranks run it.
struct LaunchCommand {
  /// A path, or a name without a slash that is looked up in `PATH`.
  std::string program;
  std::vector<std::string> arguments;
  std::uint32_t ranks = 1;
};

/// Sends SIGKILL to a rank, if it is still running, at a moment that the seed picks.
struct PlannedKill {
  std::uint32_t rank = 0;
  std::uint64_t seed = 0;
  /// The moment lies within this time after the last rank has started.
  std::chrono::microseconds window = std::chrono::milliseconds(10);
};

struct LaunchOptions {
  std::vector<LaunchCommand> commands;
  /// `NAME=value` entries that every rank gets on top of the caller's environment.
  std::vector<std::string> environment;
  std::optional<PlannedKill> kill;
  /// How long the ranks get to exit after a forwarded signal, before they are killed.
  std::chrono::milliseconds grace = std::chrono::seconds(3);
};

/// Returns the job's exit status once none of its processes and segments is left: 0 if every rank
/// exited with 0; 128 plus the signal that ended the job or a rank; otherwise the first non-zero code.
/// An error means that the job could not be run.
///
/// SIGINT, SIGTERM, SIGHUP and SIGQUIT go to the ranks meanwhile; the caller's other threads must block them.
Result<int> launch(const LaunchOptions& options);

}  // namespace shmcheck
