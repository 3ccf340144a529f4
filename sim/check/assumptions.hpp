// The bounds that a job puts on any verdict about it.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "shmcheck/model/records/job.hpp"

namespace shmcheck::sim {

/// The job's own, followed by those that its executions `met`.
std::vector<std::string> assumptions_of(const model::Job& job, const std::set<std::string>& met);

}  // namespace shmcheck::sim
