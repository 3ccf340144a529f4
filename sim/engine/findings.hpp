// Ending an execution with a finding, beyond what calls.hpp offers to models.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "shmcheck/model/races.hpp"
#include "shmcheck/model/trace.hpp"

namespace shmcheck::sim {

/// `later` is the running thread's. Atomics of different sizes are `unsupported`.
[[noreturn]] void end_with_race(const model::WordAccess& earlier, const model::WordAccess& later);

[[noreturn]] void end_with_bad_access(std::uint64_t address, std::uint64_t size, std::string_view message);

/// `steps` are the offending ones, of which any may be `none`.
[[noreturn]] void end_with_explained_finding(model::BugKind kind, std::string_view message,
                                             std::initializer_list<std::uint32_t> steps);

/// Adds to the explanation of the finding that is about to end the execution. `step` may be `none`.
void add_note(std::string_view sentence, std::uint32_t step);

/// Every live thread waits or retries.
[[noreturn]] void end_with_hang(std::string_view message);

}  // namespace shmcheck::sim
