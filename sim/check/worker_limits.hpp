// Ends a worker whose execution takes more memory or time than the whole check may.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace shmcheck::sim {

struct WorkerLimits {
  /// Of resident memory that is the worker's alone, so without the program's shared segments.
  std::optional<std::uint32_t> memory_mib;
  /// Of processor time without an event. It is of use only below the job's limit, which makes that a hang.
  std::optional<std::uint32_t> silence_ms;
};

/// Like a resource limit, it holds for every worker that this process starts from now on.
void set_worker_limits(const WorkerLimits& limits);

/// Called in a new worker, which then exits when it passes a limit.
void enforce_worker_limits();

/// Says which limit was passed, if that is why a worker exited with `status`.
std::optional<std::string> passed_worker_limit(int status);

}  // namespace shmcheck::sim
