#include "shmcheck/sim/engine/resting_point.hpp"

#include <algorithm>
#include <map>

namespace shmcheck::sim {
namespace {

using model::Event;
using model::EventId;

/// Whether the thread holds a word after the last of `past`, a write to it. No order says so for sure.
bool takes_hold(const model::Graph& graph, std::span<const EventId> past, std::span<const EventId> turn) {
  const Event& write = graph[past.back()];
  const bool is_update = write.paired_read != model::none;
  const auto writes_there = [&](EventId id) {
    return is_write(graph[id]) && graph[id].location == write.location;
  };
  const auto is_of_other_kind = [&](EventId id) {
    return writes_there(id) && (graph[id].paired_read != model::none) != is_update;
  };
  // A spin lock, then a flag of its own, then a mutex, and last a count of readers.
  if (std::ranges::any_of(turn, is_of_other_kind)) return is_update;
  if (!is_update) return write.value != graph.initial_value(write.location);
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
  std::map<model::LocationId, bool> is_held;
  const auto count = [&] {
    return std::ranges::count_if(is_held, [](const auto& word) { return word.second; });
  };
  const auto pass = [&](std::uint32_t index) {
    const Event& event = graph[past[index]];
    if (is_write(event))
      is_held[event.location] = takes_hold(graph, past.first(index + 1), past.subspan(first));
  };
  for (std::uint32_t index = first; index < past.size(); ++index) pass(index);
  const auto now = count();
  for (std::uint32_t index = first; index < past.size() && now != 0; ++index) {
    if (begins_call(index) && count() < now) return false;
    pass(index);
  }
  return true;
}

}  // namespace shmcheck::sim
