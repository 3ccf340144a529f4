// Findings that have one cause: data races on the same variable.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "shmcheck/model/records/report.hpp"

namespace shmcheck::traces {

using Reports = std::vector<const model::Report*>;

/// Each report must have a finding. The groups, and the reports in each, keep their order.
std::vector<Reports> grouped_by_cause(const Reports& reports);

/// A short entry for each, to follow the whole report of the group's first.
std::string further_races_text(std::span<const model::Report* const> others);

}  // namespace shmcheck::traces
