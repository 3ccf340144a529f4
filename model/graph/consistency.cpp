#include "shmcheck/model/graph/consistency.hpp"

#include <algorithm>

namespace shmcheck::model {
namespace {

Position lowest_within(Position last, Staleness limit) { return last - std::min(last, limit); }

bool splits_update(const Graph& graph, LocationId location, Position position) {
  return position < graph.last_position(location) &&
         graph[graph.write_at(location, position + 1)].paired_read != none;
}

/// Whether x86 empties the store buffer here, under the usual mapping of C11.
bool drains_stores(const Graph& graph, const Event& event) {
  const bool is_update =
      event.exclusive ? !event.merges : event.paired_read != none && !graph.is_store_to_part(event);
  return !event.clock && (is_update || event.kernel || (event.order == Order::SeqCst && !is_read(event)));
}

/// Whether the event goes through x86's store buffer. A reading of the time counts as a load, so it does not.
bool is_buffered_store(const Graph& graph, const Event& event) {
  return (is_write(event) || event.merges) && !event.clock && !drains_stores(graph, event);
}

}  // namespace

constexpr Position picks_between_calls = 64;

void Consistency::allowed_reads(Graph& graph, EventId read, Staleness limit,
                                std::vector<Staleness>& allowed) {
  allowed.push_back(0);
  if (graph[read].awaited) return;
  const Position last = graph.last_position(graph[read].location);
  const Position floor = graph.coherence_floor(read, lowest_within(last, limit));
  if (floor == last) return;
  if (needs_only_coherence(graph, graph[read])) {
    for (Staleness staleness = 1; staleness <= last - floor; ++staleness) allowed.push_back(staleness);
    return;
  }
  for (Position position = last; position-- > floor;) {
    if ((last - position) % picks_between_calls == 0) on_long_work_();
    graph.read_from(read, position);
    if (allows(graph, read)) allowed.push_back(last - position);
  }
  graph.read_from(read, last);
}

void Consistency::allowed_places(Graph& graph, EventId write, EventId reader, Staleness limit,
                                 std::vector<Staleness>& allowed) {
  const Event& event = graph[write];
  const Position last = graph.last_position(event.location);
  Position highest = last;
  Position floor = 0;
  if (event.paired_read == none) {
    floor = graph.coherence_floor(write, lowest_within(last, limit));
  } else {
    floor = highest = graph.position_of(graph[event.paired_read]);
  }
  if (reader != none) floor = graph.coherence_floor(reader, floor);

  for (Position position = highest + 1; position-- > floor;) {
    if ((highest + 1 - position) % picks_between_calls == 0) on_long_work_();
    if (splits_update(graph, event.location, position)) continue;
    bool consistent = position == last;
    if (!consistent) {
      graph.place_after(write, position);
      consistent = allows(graph, write) && (reader == none || allows(graph, reader));
      graph.unplace(write);
    }
    if (consistent) allowed.push_back(last - position);
  }
}

bool Consistency::needs_only_coherence(const Graph& graph, const Event& access) const {
  return model_ == MemoryModel::Rc11 && !access.kernel && !graph.has_seq_cst();
}

// The graph without `access` is consistent, so any forbidden cycle passes through `access`.
bool Consistency::allows(const Graph& graph, EventId access) {
  if (model_ == MemoryModel::Sc) return !on_cycle(graph, access, Edges::All);
  if (graph[access].kernel && on_cycle(graph, access, Edges::Kernel)) return false;
  if (model_ == MemoryModel::Tso) return !on_cycle(graph, access, Edges::Tso);
  // A cycle of RC11's psc is also a cycle of the edges that SC forbids, and those are cheaper to find.
  if (!graph.has_seq_cst() || !on_cycle(graph, access, Edges::All)) return true;
  if (plain_cycles_.passes_through(graph, access)) return false;
  reach_the_rest(graph);
  return seq_cst_.is_acyclic(graph, reached_);
}

bool Consistency::on_cycle(const Graph& graph, EventId access, Edges edges) {
  begin_search(graph);
  follow_communication(graph, graph[access], edges);
  return leads_back(graph, access, edges);
}

bool Consistency::is_on_any_cycle(const Graph& graph, EventId event) {
  begin_search(graph);
  follow_program_order(graph, graph[event], Edges::All);
  follow_communication(graph, graph[event], Edges::All);
  return leads_back(graph, event, Edges::All);
}

void Consistency::begin_search(const Graph& graph) {
  if (marks_.size() < graph.size()) marks_.resize(std::size_t{graph.size()} * 2);
  ++search_;
  reached_.clear();
  followed_ = 0;
}

// It stops as soon as program order closes the cycle, so its cost does not grow with the thread's length.
bool Consistency::leads_back(const Graph& graph, EventId event, Edges edges) {
  const Event& goal = graph[event];
  for (; followed_ < reached_.size(); ++followed_) {
    const Event& reached = graph[reached_[followed_]];
    if (reached.thread == goal.thread && reached.index <= goal.index &&
        (edges != Edges::Tso || reached.index == goal.index || !is_buffered_store(graph, reached)))
      return true;
    follow_program_order(graph, reached, edges);
    follow_communication(graph, reached, edges);
  }
  return false;
}

void Consistency::reach_the_rest(const Graph& graph) {
  for (; followed_ < reached_.size(); ++followed_) {
    const Event& reached = graph[reached_[followed_]];
    follow_program_order(graph, reached, Edges::All);
    follow_communication(graph, reached, Edges::All);
  }
}

// Stops at the first later event whose own program-order edges reach the rest of the thread.
void Consistency::follow_program_order(const Graph& graph, const Event& event, Edges edges) {
  const bool buffered = edges == Edges::Tso && is_buffered_store(graph, event);
  for (const EventId id : graph.events_from(event.thread, event.index + 1)) {
    const Event& later = graph[id];
    const bool is_load = (is_read(later) && !later.merges) || later.clock;
    if (edges != Edges::Tso || drains_stores(graph, later) || (is_load && !buffered)) return reach(id);
    if (is_buffered_store(graph, later)) {
      reach(id);
      if (buffered) return;
    }
  }
}

void Consistency::follow_communication(const Graph& graph, const Event& event, Edges edges) {
  if (!is_access(event)) return;
  if (is_write(event)) {
    for (EventId reader = event.first_reader; reader != none; reader = graph[reader].next_reader) {
      const bool is_forwarded = edges == Edges::Tso && graph[reader].thread == event.thread &&
                                (bytes_of(graph[reader]) & event.untouched) == 0;
      if (!is_forwarded) reach(reader);
    }
  }
  if (edges == Edges::Kernel && !event.kernel) return;
  for (const EventId later : graph.writes_to(event.location).subspan(graph.position_of(event))) {
    // The program's own stores are no kernel state: a futex wait can miss one, as any load can.
    if (edges != Edges::Kernel || graph[later].kernel) return reach(later);
  }
}

void Consistency::reach(EventId event) {
  if (marks_[event] == search_) return;
  marks_[event] = search_;
  reached_.push_back(event);
}

}  // namespace shmcheck::model
