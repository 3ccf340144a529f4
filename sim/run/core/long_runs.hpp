// Runs whose memory does not grow with their length. docs/long-executions.md describes them.
//
// A long run is divided into windows, and forgets its past between two. So it can never be revised, and makes
// no look-ahead. Threads run in bursts, and their loops are watched only now and then.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "shmcheck/sim/api/cells.hpp"
#include "shmcheck/sim/run/core/outcome.hpp"

namespace shmcheck::sim {

class Recorder;
struct Thread;

/// A freed block of the heap, which a long run hands out again.
struct SpareBlock {
  std::uint64_t address;
  std::uint32_t window;
  ThreadId freer;
};

struct LongRun {
  /// For each location of the graph, the cell that it was made for.
  std::vector<Cell*> cells;
  std::uint32_t window = 0;
  /// The graph's size when the window began, and at which it ends.
  EventId window_begin = 0;
  EventId window_end = 0;
  model::Survivors survivors;
  /// The events of the latest windows, if none of them changed a value.
  std::uint32_t idle_events = 0;
  /// A waiter has missed its chance here before, so the next change ends the writer's burst.
  model::LocationId starved_at = none;
  bool judges_trends = false;
  /// For each line, how many windows have ended there.
  std::map<std::string, std::uint32_t> stops;
  std::unordered_map<std::uint64_t, std::uint32_t*> stops_by_context;
  /// By process and size class, oldest first.
  std::unordered_map<std::uint64_t, std::deque<SpareBlock>> spare_blocks;

  /// Filled in as the run ends. A run that has a `recorder` repeats one that ended so.
  LongEnding ending;
  /// It is `ExecutionState::recorder` only in the bursts that the trace is to show.
  Recorder* recorder = nullptr;
  bool records_to_the_end = false;
  /// The events that had run when the recorder was last put aside.
  std::uint32_t recorded_until = 0;
};

/// Before the first thread is made.
void begin_long_run(Recorder* recorder);
/// Between two bursts, before a thread is chosen and after.
void end_window_if_full();
void record_if_due(const Thread& next);

/// 0 if a fresh block is needed.
std::uint64_t take_spare_block(std::uint64_t size, std::uint64_t alignment);
void keep_spare_block(std::uint64_t block);

}  // namespace shmcheck::sim
