// The process that is the parent of a job's ranks, from their start to the clean-up.
#pragma once

#include "shmcheck/impl/base/result.hpp"
#include "shmcheck/impl/base/unique_fd.hpp"
#include "shmcheck/impl/launcher/job.hpp"

namespace shmcheck::launcher {

/// A signal that the caller of `launch` has received.
struct Interruption {
  int signal = 0;
  /// The terminal has already sent it to the ranks, which share the caller's process group.
  bool from_keyboard = false;
};

/// Runs the job and returns its exit status. It takes over the calling process, which must be a new fork.
/// `caller` delivers interruptions, and its closing ends the job.
Result<int> supervise(const Job& job, const UniqueFd& caller) noexcept;

}  // namespace shmcheck::launcher
