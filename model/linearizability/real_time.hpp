// What an execution graph says about the order of calls and returns.
//
// A graph stands for every schedule in which the same reads see the same writes, and a search runs only one
// of them. So nothing here depends on the order in which events were run.
#pragma once

#include <span>

#include "shmcheck/model/graph/graph.hpp"
#include "shmcheck/model/linearizability/history.hpp"

namespace shmcheck::model::linear {

struct ThreadPoints {
  ThreadId thread = 0;
  /// For each point, how many events the thread had run. That is never 0.
  std::vector<std::uint32_t> events_before;
};

/// The returns that happen before each call: all of the operation's events do.
Precedence happens_before(const Graph& graph, std::span<const ThreadPoints> threads);

/// One point precedes another if program order, reads-from, coherence and from-reads lead from it to the
/// other.
///
/// In any timing that keeps this order, a caller could make each return happen before the later calls, and
/// the graph would stay consistent: the new edges close no cycle of those relations, of which every axiom
/// forbids some. After stale reads the order may have cycles itself, and then no timing gets past them.
Precedence order_of_accesses(const Graph& graph, std::span<const ThreadPoints> threads);

}  // namespace shmcheck::model::linear
