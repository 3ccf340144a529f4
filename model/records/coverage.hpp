// Which lines coverage counts, and how the coverage of several searches adds up.
#pragma once

#include <string_view>

#include "shmcheck/model/records/summary.hpp"

namespace shmcheck::model {

/// Whether a function of the C library, PMI or MPI locks, waits or wakes. Steps have these names too.
bool is_synchronising_call(std::string_view name);

void add_coverage(Coverage& total, const Coverage& more);

}  // namespace shmcheck::model
