// Which earlier reads a new write may revisit, after TruSt (Kokologiannakis et al., POPL 2022).
#pragma once

#include <vector>

#include "shmcheck/model/graph.hpp"

namespace shmcheck::sim {

/// In all of these, the write is the graph's last event.
class Revisits {
 public:
  /// A revisit drops the events after the read that the write does not depend on. Many graphs would
  /// lead to the same result, so only the one in which those events were all added maximally does.
  /// The write must not have been placed.
  std::span<const model::EventId> readers(const model::Graph& graph);

  /// What is kept when the write revisits `read`.
  const model::Cut& kept(const model::Graph& graph, model::EventId read);

  /// Whether `read` can no longer be revisited or dropped, whatever is added.
  static bool is_final(const model::Graph& graph, model::EventId read);

 private:
  void find_prefix(const model::Graph& graph);
  bool is_in_prefix(const model::Event& event) const { return event.index < prefix_[event.thread]; }
  bool was_added_maximally(const model::Graph& graph, model::EventId id) const;

  /// What the write depends on through program order and reads-from, and the write.
  model::Cut prefix_;
  std::vector<model::EventId> pending_;
  std::vector<model::EventId> readers_;
};

}  // namespace shmcheck::sim
