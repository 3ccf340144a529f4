// The heap of a long run, which hands freed blocks out again.
//
// A block waits for a whole window, so a late use of it is mostly caught, and every thread has seen its
// `free`. Now and then a thread gets its own latest block back at once, as from glibc, which is what ABA
// needs.
#include <cstring>

#include "shmcheck/sim/run/core/address_reuse.hpp"
#include "shmcheck/sim/run/core/regions.hpp"

namespace shmcheck::sim {
namespace {

std::deque<SpareBlock>& spare_blocks_of(std::uint64_t size) {
  return engine().long_run.spare_blocks[size_class(size) * max_threads + running().process->id];
}

}  // namespace

std::uint64_t take_spare_block(std::uint64_t size, std::uint64_t alignment) {
  constexpr std::uint64_t prompt_period = 8;
  // A thread may allocate much without any event, and so within one window.
  constexpr std::uint64_t most_waiting_bytes = 4 * layout::mib;
  Engine& state = engine();
  std::deque<SpareBlock>& spare = spare_blocks_of(size);
  if (spare.empty()) return 0;
  const bool is_prompt =
      spare.back().freer == running().id && scramble(state.effort + state.events_run) % prompt_period == 0;
  const SpareBlock block = is_prompt ? spare.back() : spare.front();
  const bool has_waited =
      block.window + 1 < state.long_run.window ||
      (block.freer == running().id && spare.size() * size_class(size) > most_waiting_bytes);
  if ((!is_prompt && !has_waited) || block.address % alignment != 0) return 0;
  is_prompt ? spare.pop_back() : spare.pop_front();
  std::memset(layout::pointer(block.address), 0, size);
  if (running().process->is_threaded) {
    state.shadow.for_each_word(
        private_identity(*running().process, block.address), size,
        [&](std::uint64_t /*word*/, std::uint32_t& history) { state.shadow.accesses.forget(history); });
  }
  return block.address;
}

void keep_spare_block(std::uint64_t block) {
  spare_blocks_of(header_before(block).size).push_back({block, engine().long_run.window, running().id});
}

}  // namespace shmcheck::sim
