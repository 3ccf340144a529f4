#include "shmcheck/model/linearizability/real_time.hpp"

#include <algorithm>

namespace shmcheck::model::linear {
namespace {

Precedence program_order(std::span<const ThreadPoints> threads) {
  Precedence precedence(threads.size());
  for (std::size_t own = 0; own < threads.size(); ++own) {
    for (std::uint32_t point = 0; point < threads[own].events_before.size(); ++point)
      precedence[own].emplace_back(threads.size())[own] = point;
  }
  return precedence;
}

/// The events that some of a growing set of events lead to. In each thread they are all from some index on.
class Successors {
 public:
  explicit Successors(const Graph& graph) : graph_(graph), first_(graph.thread_bound()) {
    for (ThreadId thread = 0; thread < first_.size(); ++thread)
      first_[thread] = static_cast<std::uint32_t>(graph.events_of(thread).size());
  }

  std::uint32_t first_in(ThreadId thread) const { return first_[thread]; }

  void add(ThreadId thread, std::uint32_t index) {
    reach(thread, index);
    while (!open_.empty()) {
      const Event& event = graph_[open_.back()];
      open_.pop_back();
      if (!is_access(event)) continue;
      const Position position = graph_.position_of(event);
      if (position < graph_.last_position(event.location))
        reach(graph_.write_at(event.location, position + 1));
      for (EventId read = is_write(event) ? event.first_reader : none; read != none;
           read = graph_[read].next_reader)
        reach(read);
    }
  }

 private:
  void reach(EventId id) { reach(graph_[id].thread, graph_[id].index); }
  void reach(ThreadId thread, std::uint32_t index) {
    while (first_[thread] > index) open_.push_back(graph_.events_of(thread)[--first_[thread]]);
  }

  const Graph& graph_;
  std::vector<std::uint32_t> first_;
  std::vector<EventId> open_;
};

}  // namespace

Precedence happens_before(const Graph& graph, std::span<const ThreadPoints> threads) {
  Precedence precedence = program_order(threads);
  for (std::size_t own = 0; own < threads.size(); ++own) {
    for (std::size_t other = 0; other < threads.size(); ++other) {
      const std::vector<std::uint32_t>& theirs = threads[other].events_before;
      std::uint32_t passed = 0;
      for (std::size_t call = 0; other != own && call < precedence[own].size(); call += 2) {
        const EventId last = graph.events_of(threads[own].thread)[threads[own].events_before[call] - 1];
        const std::uint32_t known = graph.clock(last)[threads[other].thread];
        // An operation without events is known to be over only through a later event.
        while (passed + 1 < theirs.size() && known >= std::max(theirs[passed + 1], theirs[passed] + 1))
          passed += 2;
        precedence[own][call][other] = passed;
      }
    }
  }
  return precedence;
}

Precedence order_of_accesses(const Graph& graph, std::span<const ThreadPoints> threads) {
  Precedence precedence = program_order(threads);
  for (std::size_t from = 0; from < threads.size(); ++from) {
    Successors successors(graph);
    // For each thread, the first point that a later point of `from` leads to.
    std::vector<std::size_t> first_reached;
    first_reached.reserve(threads.size());
    for (const ThreadPoints& to : threads) first_reached.push_back(to.events_before.size());
    for (auto passed = static_cast<std::uint32_t>(threads[from].events_before.size()); passed > 0; --passed) {
      successors.add(threads[from].thread, threads[from].events_before[passed - 1]);
      for (std::size_t to = 0; to < threads.size(); ++to) {
        std::size_t& point = first_reached[to];
        while (point > 0 && threads[to].events_before[point - 1] > successors.first_in(threads[to].thread)) {
          std::uint32_t& needed = precedence[to][--point][from];
          needed = std::max(needed, passed);
        }
      }
    }
  }
  return precedence;
}

}  // namespace shmcheck::model::linear
