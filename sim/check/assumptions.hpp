// The assumptions that a verdict about a job rests on.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "shmcheck/model/records/job.hpp"

namespace shmcheck::sim {

inline constexpr const char* rc11_sentence = "The memory model is RC11, which has no load buffering.";
/// Takes its place after a search in which no execution had a load-buffering race.
inline constexpr const char* load_buffering_free_sentence =
    "The memory model is RC11. Load buffering, as on ARM and POWER, would add no execution.";

/// The assumptions that follow from the job's settings, then those that its executions have `met`.
std::vector<std::string> assumptions_of(const model::Job& job, const std::set<std::string>& met);

}  // namespace shmcheck::sim
