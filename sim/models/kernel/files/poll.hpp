// What the calls that wait for several descriptors have in common.
#pragma once

#include <ctime>
#include <optional>

#include "shmcheck/sim/models/kernel/signals.hpp"

namespace shmcheck::sim::files {

/// For how long such a call waits, and under which signal mask.
struct PollLimits {
  Patience patience() const;

  std::optional<std::uint64_t> timeout_ns;
  std::optional<SignalSet> mask;
};

/// Both take the program's arguments, of which any pointer may be null. The second is empty for an invalid
/// time.
PollLimits limits_in_ms(int timeout_ms, const sigset_t* mask, std::string_view operation);
std::optional<PollLimits> read_limits(const timespec* timeout, const sigset_t* mask,
                                      std::string_view operation);

}  // namespace shmcheck::sim::files
