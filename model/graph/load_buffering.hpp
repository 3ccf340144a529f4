// Load-buffering races (Moiseenko, Kokologiannakis and Vafeiadis, OOPSLA 2022).
//
// RC11 forbids cycles of program order and reads-from, which ARM and POWER can show. Such a cycle has a load
// that is performed after a later store of its thread. If that load reads an older write instead, the rest of
// the cycle is an execution of RC11. So a program none of whose executions has that pattern has no cycle
// either.
#pragma once

#include <optional>

#include "shmcheck/model/graph/graph.hpp"

namespace shmcheck::model {

/// `write` follows from a store that may overtake `read`, and nothing else keeps `read` from reading it.
struct LoadBufferingRace {
  EventId read;
  EventId write;
};

/// A quick test of a relaxed store. A thread none of whose stores has passed it has no race's load.
bool follows_relaxed_load(const Graph& graph, const Event& store);

/// Looks for a race whose load is that thread's.
std::optional<LoadBufferingRace> find_load_buffering_race(const Graph& graph, ThreadId thread);

}  // namespace shmcheck::model
