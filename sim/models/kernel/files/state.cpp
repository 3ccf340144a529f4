#include "shmcheck/sim/models/kernel/files/state.hpp"

#include <memory>

#include "shmcheck/sim/api/calls.hpp"

namespace shmcheck::sim::files {
namespace {

// Not a `ThreadLocal`: a waiting loop that opens and closes a file must leave the thread's state unchanged.
ExecutionLocal<ArenaMap<ThreadId, Id>> ids_taken;

}  // namespace

Id fresh_id() {
  constexpr Id ids_per_thread = (Id{1} << 31) / max_threads;
  const Id count = reserved_ids + ++ids_taken.get()[this_thread()];
  if (count >= ids_per_thread) unsupported("opening over two million files in one thread");
  return count * max_threads + this_thread();
}

std::span<Cell> cells_by_rank() {
  const std::span<Cell> cells = arena_array<Cell>(model::rank_count(job()));
  std::uninitialized_default_construct(cells.begin(), cells.end());
  return cells;
}

}  // namespace shmcheck::sim::files
