// The assumptions that a verdict about a job rests on.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "shmcheck/model/records/job.hpp"

namespace shmcheck::sim {

/// The assumptions that follow from the job's settings, then those that its executions have `met`.
std::vector<std::string> assumptions_of(const model::Job& job, const std::set<std::string>& met);

}  // namespace shmcheck::sim
