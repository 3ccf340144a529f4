// What a barrier may answer. It allocates nothing, so that a program under test can consult it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

namespace shmcheck::model {

/// Safety. `entered` says how many rounds each member has entered; rounds count from 0.
inline bool may_leave_round(std::span<const std::size_t> entered, std::size_t round) {
  return std::ranges::all_of(entered, [round](std::size_t rounds) { return rounds > round; });
}

/// Progress: a round ends well if and only if all enter it. `stays` says how many rounds each member
/// enters before it exits.
inline std::size_t rounds_that_succeed(std::span<const std::size_t> stays) { return std::ranges::min(stays); }

/// The round after those fails, with an error that names a member who chose not to enter it.
inline bool may_be_blamed(std::span<const std::size_t> stays, std::size_t member) {
  return member < stays.size() && stays[member] == rounds_that_succeed(stays);
}

}  // namespace shmcheck::model
