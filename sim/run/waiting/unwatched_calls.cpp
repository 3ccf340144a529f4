// Which calls of a long run are watched for loops. Judging a turn costs more than running it, so most are
// not. A wait that goes unnoticed only wastes its burst, and is noticed at the latest in the next regular
// watch.
#include <algorithm>
#include <bit>

#include "shmcheck/sim/run/core/engine.hpp"
#include "shmcheck/sim/run/waiting/closing_loops.hpp"

namespace shmcheck::sim {
namespace {

constexpr std::uint32_t shortest_watch = 16;
constexpr std::uint32_t longest_watch = 4096;
constexpr std::uint32_t calls_between_watches = 4096;

}  // namespace

[[gnu::always_inline]] inline bool Loops::passes_unwatched(std::uint64_t operands) {
  Engine& state = engine();
  const Graph& graph = *state.graph;
  const bool repeats = operands == watch_.operands[0] || operands == watch_.operands[1];
  watch_.operands = {operands, watch_.operands[0]};
  watch_.quiet_calls = changes_word(graph, graph[running().last_event]) ? 0 : watch_.quiet_calls + 1;
  const bool is_due = ++watch_.calls % calls_between_watches == 0 || watch_.quiet_calls % 4 == 3;
  if (is_due || watch_.calls_left != 0 || state.confirming_from != none || state.long_run.judges_trends) {
    if (is_watched_now(repeats)) return false;
  }
  history_.note_place();
  ++progress_.calls;
  return true;
}

[[gnu::noinline]] bool Loops::is_watched_now(bool repeats) {
  Engine& state = engine();
  if (state.long_run.judges_trends && state.closing_loops.is_following()) follow_after_call();
  std::uint32_t wanted = retry_.first_event != none || state.confirming_from != none ? 2 : 0;
  // Every other watch is longer, so that a turn of any length is seen in the end.
  if (watch_.calls % calls_between_watches == 0)
    wanted = shortest_watch << std::min(std::countr_zero(watch_.calls / calls_between_watches), 8);
  // A thread that changes nothing may be spinning. It may also be one that only reads, so it is asked ever
  // less.
  const std::uint32_t quiet = watch_.quiet_calls + 1;
  if (quiet % 4 == 0 && (repeats || quiet >= 256)) {
    if (quiet < 256 || std::has_single_bit(quiet)) state.burst = 0;
    if (quiet >= shortest_watch && std::has_single_bit(quiet)) wanted = std::max(wanted, quiet / 2);
  }
  watch_.calls_left = std::max(watch_.calls_left, std::min(wanted, longest_watch));
  if (watch_.calls_left == 0) return false;
  if (--watch_.calls_left != 0) return true;
  forget_turns();
  return false;
}

void Loops::forget_turns() {
  // A thread that was waiting must be seen to wait again.
  if (retry_.first_event != none)
    watch_.calls_left =
        std::max(watch_.calls_left, 4 * (history_.size() - retry_.first_call) + shortest_watch);
  history_.forget();
  retry_ = {};
  progress_.woken_at = 0;
  progress_.cycle_from = progress_.cycle_end = none;
}

}  // namespace shmcheck::sim
