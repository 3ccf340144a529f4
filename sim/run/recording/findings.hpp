// Ending an execution with a finding, beyond what api/calls.hpp offers to models.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "shmcheck/model/graph/races.hpp"
#include "shmcheck/model/records/trace.hpp"

namespace shmcheck::sim {

/// `later` is the running thread's access. A race between atomics of different sizes is `unsupported`.
[[noreturn]] void end_with_race(const model::WordAccess& earlier, const model::WordAccess& later);

[[noreturn]] void end_with_bad_access(std::uint64_t address, std::uint64_t size, std::string_view message);

/// For when every live thread waits or retries. The finding cites each thread's wait.
[[noreturn]] void end_with_hang(std::string_view message);
inline constexpr std::string_view endless_wait_message =
    "every remaining thread waits, and no loop gave up within the limit of silence";

}  // namespace shmcheck::sim
