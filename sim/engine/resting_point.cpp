#include "shmcheck/sim/engine/resting_point.hpp"

#include <map>
#include <utility>

namespace shmcheck::sim {
namespace {

using model::Event;
using model::EventId;

/// Whether the thread holds a word after the last of `past`, a write to it. No order says so for sure.
bool takes_hold(const model::Graph& graph, std::span<const EventId> past, std::span<const EventId> turn) {
  const Event& write = graph[past.back()];
  const auto writes_there = [&](EventId id) {
    return is_write(graph[id]) && graph[id].location == write.location;
  };
  // A lock is taken by an operation that can fail, and released by a simpler one.
  const auto strength = [&](const Event& each) {
    return each.paired_read == model::none ? 0 : graph[each.paired_read].compares ? 2 : 1;
  };
  for (const EventId id : turn) {
    if (writes_there(id) && strength(graph[id]) != strength(write))
      return strength(write) > strength(graph[id]);
  }
  // Or else it is a flag of the thread's own, a mutex, or a count of readers.
  if (write.paired_read == model::none) return write.value != graph.initial_value(write.location);
  if (acquires(write.order) != releases(write.order)) return acquires(write.order);
  model::Value added = 0;
  for (const EventId id : past) {
    if (writes_there(id) && graph[id].paired_read != model::none)
      added += graph[id].value - graph.value_read(graph[graph[id].paired_read]);
  }
  return added != 0;
}

}  // namespace

bool holds_fewest(const model::Graph& graph, std::span<const EventId> past, std::uint32_t first,
                  FunctionRef<bool(std::uint32_t)> begins_call) {
  // What an update takes is more surely a lock than what a store does.
  constexpr int weight_of_update = 16;
  std::map<model::LocationId, int> weights;
  int held = 0;
  const auto pass = [&](std::uint32_t index) {
    const Event& event = graph[past[index]];
    if (!is_write(event)) return;
    const int weight = !takes_hold(graph, past.first(index + 1), past.subspan(first)) ? 0
                       : event.paired_read == model::none                             ? 1
                                                                                      : weight_of_update;
    held += weight - std::exchange(weights[event.location], weight);
  };
  for (std::uint32_t index = first; index < past.size(); ++index) pass(index);
  const int now = held;
  for (std::uint32_t index = first; index < past.size() && now != 0; ++index) {
    if (begins_call(index) && held < now) return false;
    pass(index);
  }
  return true;
}

}  // namespace shmcheck::sim
