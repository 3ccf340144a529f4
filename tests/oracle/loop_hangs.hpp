// Finds the states in which a program hangs. The graph must be one of `Timing::Free`, where every sleep ends.
#pragma once

#include <vector>

#include "shmcheck/tests/oracle/state_graph.hpp"

namespace shmcheck::oracle::loops {

/// The states from which no schedule, without spurious events and faults, ends the program or makes it fail.
std::vector<bool> doomed_states(const StateGraph& graph);

/// The states on a cycle in which two or more threads keep changing shared memory and changing it back. Each
/// of them could get on if the others paused at the right moment. No other thread could, anywhere on the
/// cycle.
std::vector<bool> livelocked_states(const StateGraph& graph);

}  // namespace shmcheck::oracle::loops
