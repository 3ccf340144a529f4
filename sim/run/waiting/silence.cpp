#include "shmcheck/sim/run/core/silence.hpp"

#include <algorithm>

#include "shmcheck/model/records/outside_effects.hpp"
#include "shmcheck/sim/run/core/host_signals.hpp"
#include "shmcheck/sim/run/core/scheduler.hpp"
#include "shmcheck/sim/run/recording/event_limit.hpp"
#include "shmcheck/sim/run/waiting/cuts.hpp"
#include "shmcheck/sim/run/waiting/stepping.hpp"

namespace shmcheck::sim {
namespace {

constexpr std::uint64_t least_instructions = 1 << 19;

void begin_judging() {
  Engine& state = engine();
  SilentThread& silent = state.silent;
  if (silent.progress + 1 != state.progress) silent.since_ms = processor_ms();
  silent.id = running().id;
  silent.progress = ++state.progress;
  silent.instructions = least_instructions;
  silent.trends.clear();
  // So that shrinking does not take such a run for a cheap one.
  constexpr std::uint64_t effort_per_ms = 10'000;
  state.effort += state.job.limits.silence_ms * effort_per_ms;
}

/// A loop that ends soon may only be a delay inside an endless one, which following it further will show.
bool is_worth_following(const SilentThread& silent) {
  constexpr std::uint64_t most_instructions = 1 << 26;
  constexpr std::uint64_t most_turns = 1 << 21;
  const std::uint64_t turns = silent.trends.most_turns_left();
  return turns != 0 && turns < most_turns && silent.instructions < most_instructions;
}

/// An index that wraps around seems to close in for ever, so no loop may run on without limit.
bool has_run_on_too_long() {
  constexpr std::uint64_t limits_of_silence = 24;
  constexpr std::uint64_t least_ms = 120'000;
  const Engine& state = engine();
  return state.is_impatient || processor_ms() - state.silent.since_ms >
                                   std::max(least_ms, limits_of_silence * state.job.limits.silence_ms);
}

void wait_as_silent(arch::Cpu& cpu) {
  Thread& self = running();
  const auto is_live_peer = [&](const auto& other) { return other.get() != &self && is_live(*other); };
  if (std::ranges::none_of(std::span(engine().threads).first(engine().thread_bound), is_live_peer))
    end_with_finding(model::BugKind::Hang, model::long_silence_message);
  note_cut(Cut::Silent);
  // The place of the return address is in the red zone, which the loop may be using.
  std::uint64_t& return_address = layout::pointer<std::uint64_t>(cpu.gprs[arch::Rsp])[-1];
  const std::uint64_t in_red_zone = std::exchange(return_address, cpu.rip + 1);
  arch::Cpu call = cpu;
  call.gprs[arch::Rsp] -= sizeof return_address;
  self.silent_at = return_address;
  pass_gate(call, *engine().models.imports.find(silent_loop_model));
  return_address = in_red_zone;
  const bool is_cancelled = call.rip != cpu.rip + 1;
  if (is_cancelled) cpu.rip = call.rip;
}

}  // namespace

void judge_silence_so_far(arch::Cpu& cpu) {
  Engine& state = engine();
  SilentThread& silent = state.silent;
  if (trends_of_silence() == nullptr || silent.trends.instructions() < silent.instructions) return;
  if (is_worth_following(silent)) return void(silent.instructions *= 2);
  ++state.progress;
  state.unset.cpu = nullptr;
  running().gate.registers = registers_of(cpu, cpu.gprs[arch::Rsp], cpu.rip + 1);
  if (!silent.trends.some_comparison_closes_in() && !silent.trends.some_branch_is_erratic())
    wait_as_silent(cpu);
  else if (has_run_on_too_long())
    cut_short(Outcome::TooLong, running());
  if (state.is_overdue()) cut_short(Outcome::Abandoned, running());
}

void judge_silence(arch::ShadowedCpu& cpu) {
  begin_judging();
  for (const RoomForCalls room; arch::Trends* trends = trends_of_silence();) {
    if (step_program(cpu, *trends).first == Stepped::BackToEngine) ++engine().progress;
    judge_silence_so_far(cpu);
  }
  resume_at(cpu);
}

void check_silence() {
  if (!is_silent_too_long()) return;
  // A followed run goes an instruction at a time already.
  const UnsetReads& unset = engine().unset;
  unset.is_following && !unset.is_paused ? begin_judging() : void(divert_return(judge_silence));
}

}  // namespace shmcheck::sim
