// All that the engine needs from the models. A check fills it in and gives it to the simulator.
#pragma once

#include "shmcheck/sim/api/interruptions.hpp"
#include "shmcheck/sim/api/mappings.hpp"
#include "shmcheck/sim/load/imports.hpp"

namespace shmcheck::sim {

// The engine makes a thread call these in place of a loop without calls; see run/core/silence.hpp.
inline constexpr const char* endless_loop_model = "__shmcheck_endless_loop";
inline constexpr const char* silent_loop_model = "__shmcheck_silent_loop";

struct Models {
  Imports imports;

  /// What the first thread of each rank runs.
  void (*start_rank)(void*) = nullptr;
  /// Both end the calling thread: the first by an injected crash, the second because its process is ending.
  void (*crash_process)() = nullptr;
  void (*stop_doomed_thread)() = nullptr;
  /// Called outside any thread, once every process has ended. It may end with a finding.
  void (*judge_end)() = nullptr;
  /// The program's code makes the processor raise `signal`. Returns only if that is a finding.
  void (*end_if_death_is_tested)(int signal) = nullptr;
  /// The same for an address in one of its mappings. True if a handler has run, and returned.
  bool (*handle_fault)(int signal, std::uint64_t address) = nullptr;

  // Only called if the job has interruptions. The first two add no event.
  bool (*is_interruptible)() = nullptr;
  std::uint64_t (*signal_mask)() = nullptr;
  /// Only reads, so that it can be part of a failed attempt.
  bool (*has_interruption)() = nullptr;
  Handled (*serve_interruptions)(Look look) = nullptr;

  // Callbacks of the monitor (monitor.hpp), which is told of an access before the check for data races.
  void (*judge_plain_access)(std::uint64_t address, std::uint64_t size, Use use,
                             std::string_view operation) = nullptr;
  /// The access is the running thread's latest event.
  void (*judge_atomic_access)(std::uint64_t identity, std::uint64_t size, Use use) = nullptr;
  void (*judge_free)(std::uint64_t address, std::uint64_t size, std::string_view operation) = nullptr;
  /// A long run is about to forget the events so far.
  void (*before_forgetting)() = nullptr;

  /// The thread-locals that the running thread uses in place of its own, or 0.
  std::uint64_t (*borrowed_thread_locals)() = nullptr;
};

}  // namespace shmcheck::sim
