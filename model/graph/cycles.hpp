// Quick tests that spare a search for cycles.
#pragma once

#include <vector>

#include "shmcheck/model/graph/graph.hpp"

namespace shmcheck::model {

/// The reads with `Event::apart` that could lie on a cycle of program order, reads-from, coherence and
/// from-reads. A cycle has to come back past each of its events, by an edge to one that was added earlier.
std::vector<EventId> events_apart_within_back_edges(const Graph& graph);

bool has_fences(const Graph& graph);

}  // namespace shmcheck::model
