// The simulator's side of shmcheck.h.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "shmcheck/sim/load/imports.hpp"
#include "shmcheck/sim/load/program.hpp"

namespace shmcheck::sim {

void add_annotation_imports(Imports& imports);

/// Called once every process has ended. Ends with a finding unless the marked operations are linearizable.
void judge_histories();

/// The marks that the latest run reached; none if an assumption ruled that run out.
std::span<const std::string_view> reached_marks();

/// The name of each `SHMCHECK_MUST_REACH` that the program was built with.
std::vector<std::string_view> required_marks(const Program& program);

}  // namespace shmcheck::sim
