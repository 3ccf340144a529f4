#include "shmcheck/model/graph/turn.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace shmcheck::model {
namespace {

/// The write that gave `read` its value, looking back through other threads' RMWs that kept the value.
EventId origin_of(const Graph& graph, const Event& read) {
  EventId write = read.source;
  while (write != none && graph[write].thread != read.thread && keeps_value(graph, graph[write]))
    write = graph[graph[write].paired_read].source;
  return write;
}

bool reads_own_write(const Graph& graph, const Event& read) {
  const EventId origin = origin_of(graph, read);
  return origin != none && graph[origin].thread == read.thread;
}

bool repeats_a_read(const Graph& graph, const Event& read) {
  if (reads_own_write(graph, read)) return true;
  const auto has_earlier = [&](EventId reader) {
    while (reader != none && (graph[reader].thread != read.thread || graph[reader].index >= read.index))
      reader = graph[reader].next_reader;
    return reader != none;
  };
  // A write's readers are mostly listed newest first. In a replay, there may be very many newer than `read`.
  if (has_earlier(read.next_reader)) return true;
  const EventId origin = origin_of(graph, read);
  for (Position position = origin == none ? 0 : graph[origin].position; position <= graph.position_of(read);
       ++position) {
    if (has_earlier(graph.first_reader_at(read.location, position))) return true;
  }
  return false;
}

/// Calls `visit` with the turn's first and last change of each word that it changes.
template <class Visitor>
void for_each_changed_word(const Graph& graph, Events turn, Visitor visit) {
  std::map<LocationId, std::pair<EventId, EventId>> changes;
  for (const EventId id : turn) {
    if (changes_word(graph, graph[id]))
      changes.try_emplace(graph[id].location, id, id).first->second.second = id;
  }
  for (const auto& [location, ends] : changes) visit(ends.first, ends.second);
}

/// Whether the thread knew the word to hold `value` just before `write`.
bool overwrites(const Graph& graph, const Event& write, Value value) {
  if (write.paired_read != none) return graph.value_read(graph[write.paired_read]) == value;
  for (Position position = write.position - 1; position > 0; --position) {
    const Event& earlier = graph[graph.write_at(write.location, position)];
    if (earlier.thread == write.thread) return earlier.value == value;
  }
  return graph.initial_value(write.location) == value;
}

}  // namespace

bool is_quiet(const Graph& graph, const Event& event) {
  if (event.clock) return true;
  if (is_access(event)) return is_read(event) ? repeats_a_read(graph, event) : keeps_value(graph, event);
  return event.kind == EventKind::Choice ? event.value == 0 : event.kind != EventKind::Expiry;
}

Turn judge_turn(const Graph& graph, Events turn, bool has_changed) {
  Turn judged;
  bool reads = false;
  bool writes = false;
  bool is_unusual = false;
  for (const EventId id : turn) {
    const Event& event = graph[id];
    reads |= is_read(event);
    judged.reads_clock |= event.clock;
    judged.times_out |= event.kind == EventKind::Expiry;
    judged.is_spurious |= is_spurious(event);
    judged.wakes_spuriously |= is_spurious(event) && event.kernel;
    is_unusual |= event.kind == EventKind::Choice && event.value != 0 && !event.spurious;
    writes |= changes_word(graph, event);
  }
  judged.works = reads && (writes || is_unusual || judged.times_out || judged.is_spurious);
  if (!reads && !writes) return judged;

  // A turn that reads the time moves towards a deadline, unless it only woke spuriously.
  if (has_changed || is_unusual || (judged.reads_clock && !judged.is_spurious)) {
    if (std::ranges::all_of(turn, [&](EventId id) { return is_quiet(graph, graph[id]); }))
      judged.kind = Turn::Kind::Counting;
    // After a second of sleep, an endless writer must keep up with this reader, so new values may never end.
    judged.works |=
        reads && judged.kind == Turn::Kind::Progress && graph[turn.back()].slept_ms > longest_lag_ms;
    return judged;
  }
  judged.is_cycle = !judged.is_spurious;
  judged.kind = writes ? Turn::Kind::Restoring : Turn::Kind::Stutter;
  if (!writes) return judged;
  judged.works = true;
  for_each_changed_word(graph, turn, [&](EventId first, EventId last) {
    judged.keeps_values &= overwrites(graph, graph[first], graph[last].value);
    judged.may_be_seen_late |= !graph[first].kernel && (first != last || !judged.is_spurious);
    for (const EventId id : turn) {
      const Event& read = graph[id];
      if (!is_read(read) || read.location != graph[first].location || read.index > graph[last].index)
        continue;
      if (read.index > graph[first].index) {
        if (!reads_own_write(graph, read)) judged.kind = Turn::Kind::Progress;
      } else if (graph[first].paired_read == none) {
        judged.keeps_values &= graph.value_read(read) == graph[last].value;
      }
    }
  });
  if (!judged.keeps_values) judged.kind = Turn::Kind::Progress;
  return judged;
}

bool is_removable(const Graph& graph, Events turn, const std::function<bool(EventId)>& is_idle) {
  bool is_unseen = true;
  for_each_changed_word(graph, turn, [&](EventId first, EventId last) {
    const LocationId location = graph[first].location;
    const Value left = graph[last].value;
    const auto matters = [&](EventId id) { return graph[id].thread != graph[last].thread && !is_idle(id); };
    Position before = graph[first].position - 1;
    const auto is_left_out = [&](EventId id) {
      return graph[id].thread != graph[last].thread && is_idle(id);
    };
    while (graph[first].paired_read == none && before != 0 && is_left_out(graph.write_at(location, before)))
      --before;
    // Without the turn, readers of its last write must be able to read the write before the turn instead.
    const EventId found = graph.write_at(location, before);
    is_unseen &=
        graph.value_at(location, before) == left &&
        (found == none || (graph.depends_on(last, graph[found]) && graph.releases_all_of(last, found)));
    for (Position position = graph[first].position; position < graph[last].position; ++position) {
      is_unseen &= !matters(graph.write_at(location, position));
      for (EventId read = graph.first_reader_at(location, position); read != none;
           read = graph[read].next_reader)
        is_unseen &= !matters(read) || graph.value_read(graph[read]) == left;
    }
  });
  return is_unseen;
}

// The turns are a cycle of the whole state if they read only each other's writes and the values they started
// from, and leave every word as they found it. Then no edge leads from a repetition back to the one before.
Livelock judge_cycle(const Graph& graph, std::span<const Events> turns,
                     const std::function<bool(EventId)>& is_idle) {
  std::set<EventId> members;
  std::map<LocationId, Position> found;
  for (const Events turn : turns) {
    for (const EventId id : turn) {
      const Event& access = graph[id];
      if (!is_access(access) || is_idle(id)) continue;
      members.insert(id);
      Position& start =
          found.try_emplace(access.location, graph.last_position(access.location)).first->second;
      if (is_write(access)) start = std::min(start, access.position - 1);
    }
  }
  for (const auto& [location, start] : found) {
    const auto is_outside = [&](EventId write) { return !members.contains(write) && !is_idle(write); };
    if (graph.value_at(location, start) != graph.value_at(location, graph.last_position(location)) ||
        std::ranges::any_of(graph.writes_to(location).subspan(start), is_outside))
      return Livelock::No;
  }

  std::set<ThreadId> disturbed;
  std::set<ThreadId> disturbing;
  std::set<ThreadId> surely_disturbed;
  for (const Events turn : turns) {
    std::map<LocationId, Value> own_writes;
    for (const EventId id : turn) {
      const Event& access = graph[id];
      if (!members.contains(id)) continue;
      const Position start = found[access.location];
      Value& alone =
          own_writes.try_emplace(access.location, graph.value_at(access.location, start)).first->second;
      if (is_write(access)) {
        alone = access.value;
      } else if (graph.position_of(access) < start) {
        return Livelock::No;
      } else if (graph.value_read(access) != alone) {
        disturbed.insert(access.thread);
        const auto follows = [&](EventId write) {
          return graph[write].paired_read == id && changes_word(graph, graph[write]);
        };
        if (std::ranges::none_of(turn, follows)) surely_disturbed.insert(access.thread);
        disturbing.insert(graph[origin_of(graph, access)].thread);
      }
    }
  }
  // Threads whose RMWs overlap on one counter disturb each other if it never returns to its initial value.
  for (const auto& [location, start] : found) {
    const Events writes = graph.writes_to(location).subspan(start);
    std::set<ThreadId> writers;
    for (const EventId write : writes) {
      if (members.contains(write) && graph[write].paired_read != none && changes_word(graph, graph[write]))
        writers.insert(graph[write].thread);
    }
    const auto is_at_rest = [&, word = location](EventId write) {
      return graph[write].value == graph.initial_value(word);
    };
    const auto is_store = [&](EventId write) { return graph[write].paired_read == none; };
    if (writers.size() < 2 || std::ranges::any_of(writes, is_at_rest) ||
        std::ranges::any_of(writes, is_store))
      continue;
    disturbed.insert(writers.begin(), writers.end());
    disturbing.insert(writers.begin(), writers.end());
    surely_disturbed.insert(writers.begin(), writers.end());
  }
  if (disturbed.size() < 2 || !std::ranges::includes(disturbing, disturbed)) return Livelock::No;
  return surely_disturbed == disturbed ? Livelock::Yes : Livelock::Perhaps;
}

}  // namespace shmcheck::model
