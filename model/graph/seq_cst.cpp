#include "shmcheck/model/graph/seq_cst.hpp"

#include <algorithm>

namespace shmcheck::model {
namespace {

/// An access precedes another of its location in eco (extended coherence order) iff its rank is less.
std::uint32_t eco_rank(const Graph& graph, const Event& access) {
  return 2 * graph.position_of(access) + (is_read(access) ? 1 : 0);
}

bool is_fence(const Event& event) { return event.kind == EventKind::Fence; }

}  // namespace

bool SeqCstOrder::is_acyclic(const Graph& graph, std::span<const EventId> events) {
  graph_ = &graph;
  accesses_.clear();
  nodes_.clear();
  successors_.clear();
  for (const EventId event : events) {
    if (is_access(graph[event]) && !graph.orders_nothing(graph[event])) accesses_.push_back(event);
    if (graph[event].order == Order::SeqCst) nodes_.push_back(event);
  }
  if (nodes_.size() < 2) return true;
  // Newest first: the cycle, if any, is near the newest event.
  std::sort(nodes_.rbegin(), nodes_.rend());
  visits_.assign(nodes_.size(), Visit::Unseen);
  for (std::size_t node = 0; node < nodes_.size(); ++node) {
    if (visits_[node] == Visit::Unseen && finds_cycle(node)) return false;
  }
  return true;
}

bool SeqCstOrder::finds_cycle(std::size_t node) {
  visits_[node] = Visit::Open;
  const std::size_t first = successors_.size();
  add_successors(nodes_[node]);
  const auto is_open = [&](std::size_t next) { return visits_[next] == Visit::Open; };
  if (std::any_of(successors_.begin() + static_cast<std::ptrdiff_t>(first), successors_.end(), is_open))
    return true;
  for (std::size_t index = first; index < successors_.size(); ++index) {
    const std::size_t next = successors_[index];
    if (visits_[next] == Visit::Unseen && finds_cycle(next)) return true;
  }
  successors_.resize(first);
  visits_[node] = Visit::Closed;
  return false;
}

void SeqCstOrder::add_successors(EventId from) {
  mark_communication(from);
  for (std::size_t node = 0; node < nodes_.size(); ++node) {
    const EventId to = nodes_[node];
    if (to == from || visits_[node] == Visit::Closed) continue;
    if (is_fence((*graph_)[to]) ? precedes_fence(from, to) : precedes_access(from, to))
      successors_.push_back(node);
  }
}

void SeqCstOrder::mark_communication(EventId from) {
  const Graph& graph = *graph_;
  const Event& source = graph[from];
  least_rank_.assign(graph.location_count(), none);
  if (is_fence(source)) {
    for (const EventId id : accesses_) {
      std::uint32_t& least = least_rank_[graph[id].location];
      if (graph.happens_before(from, id)) least = std::min(least, eco_rank(graph, graph[id]));
    }
  } else {
    least_rank_[source.location] = eco_rank(graph, source);
  }

  first_target_.assign(graph.thread_bound(), none);
  for (const EventId id : accesses_) {
    const Event& target = graph[id];
    const bool eco = least_rank_[target.location] < eco_rank(graph, target);
    const bool reached = is_fence(source) ? eco
                                          : id != from && target.location == source.location &&
                                                ((eco && is_write(target)) || graph.happens_before(from, id));
    if (reached) first_target_[target.thread] = std::min(first_target_[target.thread], target.index);
  }
}

bool SeqCstOrder::precedes_access(EventId from, EventId to) const {
  const Graph& graph = *graph_;
  const Event& source = graph[from];
  const Event& target = graph[to];
  if (is_write(target) && least_rank_[target.location] < eco_rank(graph, target)) return true;
  if (!graph.happens_before(from, to)) return false;
  if (source.thread == target.thread) return true;
  if (is_fence(source)) {
    const EventId before = neighbour(to, -1, false);
    if (before != none && graph.happens_before(from, before)) return true;
    return std::any_of(accesses_.begin(), accesses_.end(), [&](EventId between) {
      return between != to && graph[between].location == target.location &&
             graph.happens_before(from, between) && graph.happens_before(between, to);
    });
  }
  if (source.location == target.location) return true;
  const EventId after = neighbour(from, +1, true);
  const EventId before = neighbour(to, -1, true);
  return after != none && before != none && graph.happens_before(after, before);
}

bool SeqCstOrder::precedes_fence(EventId from, EventId to) const {
  const Graph& graph = *graph_;
  const EventId start = is_fence(graph[from]) ? from : neighbour(from, +1, false);
  if (start != none && graph.happens_before(start, to)) return true;
  const std::span<const std::uint32_t> clock = graph.clock(to);
  for (ThreadId thread = 0; thread < clock.size(); ++thread) {
    if (clock[thread] > first_target_[thread]) return true;
  }
  return false;
}

// The nearest access or fence in program order. Choices, plans and expiries are not events of RC11.
EventId SeqCstOrder::neighbour(EventId event, int direction, bool other_location) const {
  const Graph& graph = *graph_;
  const std::span<const EventId> thread = graph.events_of(graph[event].thread);
  const std::uint32_t own = graph[event].index - graph.first_index(graph[event].thread);
  for (std::uint32_t index = own + direction; index < thread.size(); index += direction) {
    const Event& candidate = graph[thread[index]];
    if (is_fence(candidate)) return thread[index];
    // An update that a reduction has set apart may stand for one of the same location.
    const bool may_be_alike = candidate.location == graph[event].location ||
                              ((candidate.apart || candidate.ghost) && !candidate.kernel);
    if (is_access(candidate) && !(other_location && may_be_alike)) return thread[index];
  }
  return none;
}

}  // namespace shmcheck::model
