// The loops of a long run. Judging a turn costs more than running it, so most calls are not watched.
//
// A thread that repeats a call without having changed a word may be waiting. It then yields, which needs no
// proof. Proof is needed only to find a hang or a time-out: for that, such a thread is watched if it goes on
// repeating, and every thread is now and then.
#include <algorithm>
#include <bit>

#include "shmcheck/sim/run/core/scheduler.hpp"
#include "shmcheck/sim/run/waiting/closing_loops.hpp"

namespace shmcheck::sim {
namespace {

constexpr std::uint32_t shortest_watch = 16;
constexpr std::uint32_t longest_watch = 4096;
constexpr std::uint32_t calls_between_watches = 4096;

EventId first_read_since(std::uint32_t first_event) {
  const model::Events turn = events_since(running(), first_event);
  const auto read = std::ranges::find_if(turn, [](EventId id) { return is_read((*engine().graph)[id]); });
  return read == turn.end() ? running().last_event : *read;
}

}  // namespace

[[gnu::always_inline]] inline bool Loops::passes_unwatched(std::uint64_t operands) {
  Engine& state = engine();
  const Thread& self = running();
  history_.note_place();
  ++watch_.calls;
  if (changes_word(*state.graph, (*state.graph)[self.last_event])) {
    watch_.quiet_from = watch_.calls;
    watch_.repeats = 0;
    if ((*state.graph)[self.last_event].location == state.long_run.starved_at) {
      state.long_run.starved_at = none;
      state.burst = 0;
    }
  }
  const std::uint64_t key = history_.context() ^ operands;
  const Watch::Call earlier =
      std::exchange(watch_.recent[key % watch_.recent.size()], {key, watch_.calls, self.executed});
  if (earlier.key == key && earlier.number >= watch_.quiet_from) note_repeat(earlier.first_event);
  const bool may_be_watched = watch_.calls % calls_between_watches == 0 || watch_.calls_left != 0 ||
                              state.confirming_from != none || state.long_run.judges_trends;
  if (may_be_watched && is_watched_now()) return false;
  ++progress_.calls;
  return true;
}

// The thread may also be one that only reads, so it yields ever less often.
[[gnu::noinline]] void Loops::note_repeat(std::uint32_t first_event) {
  constexpr std::uint32_t most_repeats_between_yields = 256;
  constexpr std::uint32_t repeats_before_watch = 64;
  Engine& state = engine();
  const std::uint32_t repeats = ++watch_.repeats;
  const bool has_doubled = std::has_single_bit(repeats);
  if (has_doubled && repeats >= repeats_before_watch)
    watch_.calls_left = std::max(watch_.calls_left, std::min(repeats / 2, longest_watch));
  // A loop that spins and then sleeps must get that far too; but ever less often, as a back-off is slow.
  if (repeats == 1 && ++watch_.waits > watch_.impatient_wait) watch_.impatient_wait += 16 + watch_.waits / 8;
  const bool spins =
      watch_.waits == watch_.impatient_wait || (watch_.calls_left != 0 && repeats >= repeats_before_watch);
  if ((has_doubled || repeats % most_repeats_between_yields == 0) && !spins &&
      first_event > state.graph->first_index(running().id)) {
    if (repeats > 1) state.long_run.starved_at = (*state.graph)[first_read_since(first_event)].location;
    suspend(Status::Yielding, {.first_watched = first_event});
  }
}

[[gnu::noinline]] bool Loops::is_watched_now() {
  Engine& state = engine();
  if (state.long_run.judges_trends && state.closing_loops.is_following()) follow_after_call();
  std::uint32_t wanted = retry_.first_event != none || state.confirming_from != none ? 2 : 0;
  // Every other watch is longer, so that a turn of any length is seen in the end.
  if (watch_.calls % calls_between_watches == 0)
    wanted = std::min(longest_watch, shortest_watch << std::countr_zero(watch_.calls / calls_between_watches |
                                                                        longest_watch));
  watch_.calls_left = std::max(watch_.calls_left, wanted);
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
