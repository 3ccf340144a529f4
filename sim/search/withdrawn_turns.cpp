#include "shmcheck/sim/search/withdrawn_turns.hpp"

namespace shmcheck::sim {

void WithdrawnTurns::withdraw(Graph& graph, EventId first) {
  if (watches_.size() < graph.thread_bound()) watches_.resize(graph.thread_bound());
  std::vector<Watch>& watches = watches_[graph[first].thread];
  const std::size_t older = watches.size();
  for (EventId id = first; id < graph.size(); ++id) {
    if (is_access(graph[id])) watches.push_back({first, graph[first].index, graph[id].location});
  }
  graph.truncate(first);
  for (Watch& watch : std::span(watches).subspan(older)) {
    if (watch.location >= graph.location_count()) watch.location = none;
    watch.count = watch.location == none ? graph.location_count() : graph.last_position(watch.location);
  }
  latest_ = first;
}

bool WithdrawnTurns::contains(const Graph& graph, ThreadId thread) const {
  if (thread >= watches_.size() || watches_[thread].empty()) return false;
  const std::vector<Watch>& watches = watches_[thread];
  if (watches.back().index != graph.events_of(thread).size()) return false;
  for (auto watch = watches.rbegin();
       watch != watches.rend() && watch->graph_size == watches.back().graph_size; ++watch) {
    if (has_fired(graph, *watch)) return false;
  }
  return true;
}

bool WithdrawnTurns::has_fired(const Graph& graph, const Watch& watch) {
  if (watch.location != none) return graph.last_position(watch.location) != watch.count;
  for (model::LocationId location = watch.count; location < graph.location_count(); ++location) {
    if (graph.last_position(location) != 0) return true;
  }
  return false;
}

void WithdrawnTurns::forget_from(EventId size) {
  if (latest_ <= size) return;
  latest_ = size;
  for (std::vector<Watch>& watches : watches_) {
    while (!watches.empty() && watches.back().graph_size > size) watches.pop_back();
  }
}

}  // namespace shmcheck::sim
