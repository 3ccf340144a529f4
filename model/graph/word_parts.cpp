// Concurrent accesses of different sizes to one word.
//
// The word is one location, and each write holds its whole value. So no access is torn, and the search needs
// no new rule. A store to a part is a read-modify-write whose read orders nothing. The parts stay independent
// in three ways: a read acquires only from the writes of its own bytes; a load may pass its thread's accesses
// to other bytes; and it may pass its thread's stores to parts, whose bytes it then takes, as from a store
// buffer.
#include "shmcheck/model/graph/word_parts.hpp"

#include <algorithm>

namespace shmcheck::model {
namespace {

/// Whether a fence whose order `is_enough` lies between two events of one thread.
template <class Predicate>
bool has_fence(const Graph& graph, const Event& earlier, const Event& later, Predicate is_enough) {
  const auto between = graph.events_between(later.thread, earlier.index, later.index);
  return std::ranges::any_of(
      between, [&](EventId id) { return graph[id].kind == EventKind::Fence && is_enough(graph[id].order); });
}

/// Whether `load` can be performed before `earlier`, which happens before it, as far as their orders go.
bool may_pass(const Graph& graph, const Event& load, const Event& earlier) {
  if (earlier.thread != load.thread) return false;
  if (is_read(earlier)) return !acquires(earlier.order) && !has_fence(graph, earlier, load, acquires);
  return !has_fence(graph, earlier, load, [](Order order) { return order == Order::SeqCst; });
}

bool is_touched_by_others(const Graph& graph, const Event& write, Position last) {
  for (Position position = write.position; position <= last; ++position) {
    const EventId other = graph.write_at(write.location, position);
    if (graph[other].thread != write.thread) return true;
    for (EventId read = graph[other].first_reader; read != none; read = graph[read].next_reader) {
      if (graph[read].thread != write.thread) return true;
    }
  }
  return false;
}

bool is_release(const Event& access) { return releases(access.order) || releases(access.success_order); }

// In these three, `id` is a store, or the read of a read-modify-write.

bool may_overtake_load(const Graph& graph, EventId id) {
  const Event& access = graph[id];
  if (access.untouched == 0 || is_release(access)) return false;
  const Position floor = graph.coherence_floor(id);
  for (Position position = graph.floor_among_parts(access, 0) + 1; position <= floor; ++position) {
    for (EventId reader = graph.first_reader_at(access.location, position); reader != none;
         reader = graph[reader].next_reader) {
      const Event& read = graph[reader];
      if (read.index < access.index && !read.merges && may_pass(graph, access, read) &&
          !has_fence(graph, read, access, releases))
        return true;
    }
  }
  return false;
}

bool may_overtake_write(const Graph& graph, EventId id) {
  const Event& access = graph[id];
  const EventId before = graph.events_of(access.thread)[access.index - 1];
  const Position last = graph.position_of(access) - (is_write(access) ? 1 : 0);
  const Position floor = graph.coherence_floor(id);
  for (Position position = last; position > 0; --position) {
    const Event& part = graph[graph.write_at(access.location, position)];
    const bool is_own = part.thread == access.thread;
    const bool overlaps = (bytes_of(part) & bytes_of(access)) != 0;
    if (position > floor) {
      if (graph.depends_on(before, part) && (graph.is_store_to_part(part) || !overlaps)) return true;
    } else if (is_release(access) || access.untouched == 0 ||
               (is_own && has_fence(graph, part, access, releases))) {
      return false;
    } else if (is_own) {
      return !overlaps && is_touched_by_others(graph, part, last);
    }
  }
  return false;
}

/// A compare-exchange that fails is only a load, but the search lets it pass nothing, as if it wrote.
bool may_fail_earlier(const Graph& graph, EventId id) {
  const Event& read = graph[id];
  const Position floor = graph.coherence_floor(id);
  const Value bits = bits_of(bytes_of(read));
  for (Position position = graph.floor_among_parts(read, 0); position < floor; ++position) {
    const Value value = graph.value_seen_at(read, position) & bits;
    if (value != read.value && value != (graph.value_at(read.location, floor) & bits)) return true;
  }
  return false;
}

}  // namespace

bool may_overtake_a_part(const Graph& graph) {
  for (EventId id = 0; graph.has_parts() && id < graph.size(); ++id) {
    const Event& event = graph[id];
    const bool begins_write = is_write(event) ? event.paired_read == none : event.exclusive;
    if (!begins_write || event.kernel || event.index == 0) continue;
    if (may_overtake_write(graph, id) || may_overtake_load(graph, id) ||
        (event.compares && may_fail_earlier(graph, id)))
      return true;
  }
  return false;
}

Value Graph::value_seen_at(const Event& read, Position position) const {
  Value value = value_at(read.location, position);
  for (const EventId id : writes_to(read.location).subspan(position)) {
    const Event& write = events_[id];
    if (write.thread == read.thread && write.index < read.index)
      value ^= (value ^ write.value) & bits_of(bytes_of(write));
  }
  return value;
}

Position Graph::floor_among_parts(const Event& load, Position lowest) const {
  const EventId before = previous_of(load);
  // The bytes that the load would take from the write at `position`, and not from its thread's later ones.
  ByteSet wanted = bytes_of(load);
  // The bytes for which that write, or a later one, is known to be in memory; and those for which the thread
  // has read one before the load, perhaps from its own store buffer.
  ByteSet settled = 0;
  ByteSet read_before = 0;
  for (Position position = last_position(load.location); position > lowest; --position) {
    const EventId id = write_at(load.location, position);
    const Event& write = events_[id];
    if (id < frozen_bound_ || is_long_before(write, load)) return position;
    for (EventId reader = write.first_reader; reader != none; reader = events_[reader].next_reader) {
      const Event& read = events_[reader];
      if (read.merges || !happens_before(reader, before)) continue;
      const ByteSet binding = may_pass(*this, load, read) ? bytes_of(read) & wanted : bytes_of(read);
      (read.thread == load.thread ? read_before : settled) |= binding;
    }
    const ByteSet bytes = bytes_of(write);
    const bool is_before = happens_before(id, before);
    if (is_before && (bytes & settled) == 0 && may_pass(*this, load, write)) {
      wanted &= write.untouched;
      read_before &= write.untouched;
      if (wanted == 0) return position;
    } else if (is_before || (bytes & (settled | read_before)) != 0) {
      if ((bytes & wanted) != 0) return position;
      settled |= bytes;
    }
  }
  return lowest;
}

}  // namespace shmcheck::model
