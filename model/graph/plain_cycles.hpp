// The two usual kinds of cycle in RC11's psc: of `seq_cst` accesses alone, and of accesses with a `seq_cst`
// fence in each step of program order. The search for one begins at the new access, and ends where it comes
// back to that thread. So it looks only at the end of a long execution, where seq_cst.hpp looks at all of it.
#pragma once

#include <cstdint>
#include <vector>

#include "shmcheck/model/graph/graph.hpp"

namespace shmcheck::model {

class PlainCycles {
 public:
  /// `access` is the last event of its thread. False proves nothing.
  bool passes_through(const Graph& graph, EventId access);

 private:
  enum class Kind : std::uint8_t { OfAccesses, OfFences };

  bool finds(const Graph& graph, const Event& access, Kind kind, std::uint32_t closing_index);
  void follow_communication(const Graph& graph, const Event& event, Kind kind);
  void follow_program_order(const Graph& graph, const Event& event, Kind kind);
  void reach(EventId event);

  std::vector<std::uint64_t> marks_;
  std::uint64_t search_ = 0;
  std::vector<EventId> reached_;
};

}  // namespace shmcheck::model
