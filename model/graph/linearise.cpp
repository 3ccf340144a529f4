#include "shmcheck/model/graph/linearise.hpp"

#include <algorithm>

namespace shmcheck::model {
namespace {

class Lineariser {
 public:
  Lineariser(const Graph& graph, const Prefix& prefix)
      : graph_(graph), prefix_(prefix), emitted_(prefix.size()), positions_(graph.location_count()) {}

  Script run() {
    for (EventId id = 0; id < graph_.size(); ++id) {
      if (graph_[id].index < prefix_[graph_[id].thread]) emit_up_to(id);
    }
    return std::move(script_);
  }

 private:
  bool is_emitted(EventId id) const { return id == none || graph_[id].index < emitted_[graph_[id].thread]; }

  void emit_up_to(EventId last) {
    goals_.push_back(last);
    while (!goals_.empty()) {
      if (is_emitted(goals_.back())) {
        goals_.pop_back();
        continue;
      }
      const ThreadId thread = graph_[goals_.back()].thread;
      const EventId next = graph_.events_of(thread)[emitted_[thread]];
      if (!is_emitted(graph_[next].source)) {
        goals_.push_back(graph_[next].source);
        continue;
      }
      const std::uint32_t end = end_of_update(next);
      while (emitted_[thread] < end) emit(graph_[graph_.events_of(thread)[emitted_[thread]]]);
    }
  }

  /// The program-order index just past `first`, or past its write if `first` is the read of an RMW.
  std::uint32_t end_of_update(EventId first) const {
    const Event& event = graph_[first];
    const std::span<const EventId> thread = graph_.events_of(event.thread);
    for (std::uint32_t index = event.index + 1; event.exclusive && index < prefix_[event.thread]; ++index) {
      if (graph_[thread[index]].paired_read == first) return index + 1;
      if (graph_[thread[index]].kind != EventKind::Choice) break;
    }
    return event.index + 1;
  }

  void emit(const Event& event) {
    auto pick = static_cast<std::uint32_t>(event.value);
    if (is_access(event)) {
      std::vector<Position>& positions = positions_[event.location];
      const auto later = std::upper_bound(positions.begin(), positions.end(), graph_.position_of(event));
      pick = static_cast<std::uint32_t>(positions.end() - later);
      if (is_write(event)) positions.insert(later, event.position);
    }
    if (event.kind == EventKind::Expiry) pick = expiry_pick;
    if (event.ghost) {
      // A script is for the program without reductions.
    } else if (event.kind != EventKind::Loop) {
      script_.push_back({event.thread, pick});
    } else if (pick != LoopPlan::Yield && pick != LoopPlan::Skip) {
      script_.push_back({event.thread, pick | plan_bit});
    }
    ++emitted_[event.thread];
  }

  const Graph& graph_;
  const Prefix& prefix_;
  Prefix emitted_;
  /// Per location, the sorted positions of the writes emitted so far.
  std::vector<std::vector<Position>> positions_;
  std::vector<EventId> goals_;
  Script script_;
};

}  // namespace

Script linearise(const Graph& graph, const Prefix& prefix) { return Lineariser(graph, prefix).run(); }

}  // namespace shmcheck::model
