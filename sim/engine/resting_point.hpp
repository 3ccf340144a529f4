// Where in its turn a loop that takes and releases locks may wait: not while it holds one.
#pragma once

#include <cstdint>
#include <span>

#include "shmcheck/model/graph.hpp"
#include "shmcheck/sim/engine/function_ref.hpp"

namespace shmcheck::sim {

/// `past` are a thread's events, of which those from index `first` on are a turn that it keeps repeating.
/// True unless it seems to hold fewer words before one of the turn's calls than it does now.
bool holds_fewest(const model::Graph& graph, std::span<const model::EventId> past, std::uint32_t first,
                  FunctionRef<bool(std::uint32_t index)> begins_call);

}  // namespace shmcheck::sim
