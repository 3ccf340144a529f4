// Finds the parts of a program whose accesses reach no hook, so that a verdict can name them.
#pragma once

#include <string>
#include <vector>

#include "shmcheck/sim/load/program.hpp"

namespace shmcheck::sim {

/// Adds a sentence to `assumptions` for each kind of such parts that `programs` have.
void add_blind_spots(const Programs& programs, std::vector<std::string>& assumptions);

/// Whether they have no such parts, and no code of the compiled C++ library at all.
bool is_wholly_instrumented(const Programs& programs);

}  // namespace shmcheck::sim
