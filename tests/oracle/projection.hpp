// Reads the simulator's graph of an interpreted program in the oracle's terms.
#pragma once

#include <string>

#include "shmcheck/model/graph/graph.hpp"
#include "shmcheck/tests/oracle/program.hpp"

namespace shmcheck::oracle {

struct Projection {
  /// The `Summary` text: without start-up, the inside of futex calls, and the idle turns of waits.
  std::string summary;
  bool had_idle_turns = false;
};

/// Throws if the events are not those of the program.
Projection project(const Program& program, const model::Graph& graph);

/// Equal for two graphs of a program just if all their events, sources and coherence orders are.
std::string whole_graph(const model::Graph& graph);

}  // namespace shmcheck::oracle
