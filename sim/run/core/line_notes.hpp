// What the engine knows of the program's lines: which were reached, which met another thread, and which
// have other memory orders than those in the source.
//
// Finding a call's line is slow, so it is done once for each call context. Once a context has nothing more
// to show, a call from it costs one comparison.
#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <string_view>
#include <unordered_map>

#include "shmcheck/model/records/summary.hpp"
#include "shmcheck/sim/api/cells.hpp"

namespace shmcheck::sim {

/// A call, in the current execution, from a line that has yet to meet another thread.
struct LineVisit {
  model::LineCoverage* line;
  ThreadId thread;
  std::uint32_t first_event;
  /// The end of its events. If that is `none`, the thread's history has it, where `call` is its index.
  std::uint32_t end_event;
  std::uint32_t call;
};

struct LineNotes {
  bool is_settled(std::uint64_t context) const { return settled[context % settled.size()] == context; }
  void settle(std::uint64_t context) { settled[context % settled.size()] = context; }

  model::Coverage coverage;
  /// Those of its lines that have made an event and not met another thread.
  std::set<const model::LineCoverage*> unmet;
  /// Null where the call is not one that coverage counts.
  std::unordered_map<std::uint64_t, model::LineCoverage*> by_context;
  std::array<std::uint64_t, 4096> settled{};

  /// Only kept if the job has `changed_orders`. The key is a hash of the context and the written orders.
  std::unordered_map<std::uint64_t, model::Orders> orders_in_force;
  std::set<model::OrderSite> order_sites;
};

enum class CallSort : std::uint8_t { Atomic, Other };

/// For the running thread's latest call, if its context is not settled.
[[gnu::cold]] void visit_line(std::string_view operation, CallSort sort);
/// The same for a call of the MPI library, whose events are all those until it returns.
void enter_library_line(std::string_view call);
void leave_library_line();

/// At the end of a run: notes the lines that have met another thread in it.
void judge_line_visits();

}  // namespace shmcheck::sim
