// Holds the search with all its optimisations against the search without each of them.
#pragma once

#include "shmcheck/tests/oracle/property.hpp"
#include "shmcheck/tests/oracle/simulation.hpp"

namespace shmcheck::oracle {

/// Throws `std::runtime_error` if the verdicts differ, or the final states of two exact searches.
void demand_the_same_results(const Runs& optimised, const Runs& plain);
/// Also if their complete graphs do.
void demand_the_same(const Runs& optimised, const Runs& plain);

/// The states say whether graphs were compared, and which optimisations saved runs. The program is
/// `too_large` if the search takes more than `most_runs`.
States switch_each_optimisation_off(const Simulation& simulation, std::uint32_t turn_bound,
                                    std::uint64_t most_runs);

}  // namespace shmcheck::oracle
