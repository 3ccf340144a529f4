// From a graph to the choices that build it one event at a time.
#pragma once

#include "shmcheck/model/graph/graph.hpp"
#include "shmcheck/model/records/trace.hpp"

namespace shmcheck::model {

/// The part of `graph` inside `prefix`, in the order of addition as far as reads-from allows, and with
/// each read-modify-write in one piece. `prefix` must hold the source of each of its reads.
Script linearise(const Graph& graph, const Prefix& prefix);

}  // namespace shmcheck::model
