#include "shmcheck/sim/run/waiting/closing_loops.hpp"

#include <algorithm>

#include "shmcheck/sim/run/core/scheduler.hpp"
#include "shmcheck/sim/run/waiting/stepping.hpp"

namespace shmcheck::sim {
namespace {

/// Returns just after a call or a return, where the processor needs only a few registers to go on.
void follow_loop(arch::ShadowedCpu& cpu) {
  // A thread that computes this much between two calls is not worth waiting for.
  constexpr std::int64_t most_overdrawn_instructions = 1 << 27;
  constexpr std::uint32_t last_calls_of_company = 2048;
  Engine& state = engine();
  ClosingLoops& loops = state.closing_loops;
  const bool has_company = state.is_joint_dry_run || state.is_long;
  const RoomForCalls room;
  std::int64_t left = loops.instructions;
  for (bool goes_on = loops.is_following(); goes_on;) {
    ++state.progress;
    const auto [stepped, instructions] = step_program(cpu, loops.trends);
    left -= instructions;
    if (stepped == Stepped::BackToEngine) return;
    if (left < -most_overdrawn_instructions) end_execution(Outcome::TooLong);
    if (stepped == Stepped::ToPause) continue;
    goes_on = loops.is_following() && left > 0;
    if (!goes_on) loops.calls_left = std::min(loops.calls_left, has_company ? last_calls_of_company : 0);
  }
}

[[noreturn]] void follow_and_go_on(arch::ShadowedCpu& cpu) {
  follow_loop(cpu);
  layout::pointer<std::uint64_t>(cpu.gprs[arch::Rsp])[-1] = cpu.rip;
  shmcheck_return_to_program(&cpu);
}

}  // namespace

void begin_following_loops(std::uint32_t instructions) {
  ClosingLoops& loops = engine().closing_loops;
  loops.calls_left = std::max(instructions, 1U);
  loops.instructions = instructions;
  ++loops.round;
  loops.trends.clear();
}

[[gnu::cold, gnu::noinline]] void follow_after_call() {
  ClosingLoops& loops = engine().closing_loops;
  Thread& self = running();
  --loops.calls_left;
  if (self.followed_in_round != loops.round && divert_return(follow_and_go_on))
    self.followed_in_round = loops.round;
}

}  // namespace shmcheck::sim
