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

void begin_judging() {
  Engine& state = engine();
  state.silent.id = running().id;
  state.silent.progress = ++state.progress;
  state.silent.trends.clear();
}

void wait_as_silent(arch::Cpu& cpu) {
  // So that shrinking does not take such a run for a cheap one.
  constexpr std::uint64_t effort_per_ms = 10'000;
  engine().effort += engine().job.limits.silence_ms * effort_per_ms;
  Thread& self = running();
  self.gate.registers = registers_of(cpu, cpu.gprs[arch::Rsp], cpu.rip + 1);
  const auto is_live_peer = [&](const auto& other) { return other.get() != &self && is_live(*other); };
  if (std::ranges::none_of(std::span(engine().threads).first(engine().thread_bound), is_live_peer))
    end_with_finding(model::BugKind::Hang, model::long_silence_message);
  note_cut(Cut::Silent);
  // The place of the return address is in the red zone, which the loop may be using.
  std::uint64_t& return_address = layout::pointer<std::uint64_t>(cpu.gprs[arch::Rsp])[-1];
  const std::uint64_t in_red_zone = std::exchange(return_address, cpu.rip + 1);
  arch::Cpu call = cpu;
  call.gprs[arch::Rsp] -= sizeof return_address;
  self.is_silent = true;
  pass_gate(call, *engine().models.imports.find(silent_loop_model));
  self.is_silent = false;
  return_address = in_red_zone;
  const bool is_cancelled = call.rip != cpu.rip + 1;
  if (is_cancelled) cpu.rip = call.rip;
}

}  // namespace

void judge_silence_so_far(arch::Cpu& cpu) {
  constexpr std::uint64_t enough_instructions = 1 << 19;
  Engine& state = engine();
  const arch::Trends* trends = trends_of_silence();
  if (trends == nullptr || trends->instructions() < enough_instructions) return;
  ++state.progress;
  state.unset.cpu = nullptr;
  if (!trends->some_comparison_closes_in() && !trends->some_branch_is_erratic()) wait_as_silent(cpu);
  if (!state.is_overdue()) return;
  running().gate.registers = registers_of(cpu, cpu.gprs[arch::Rsp], cpu.rip + 1);
  cut_short(Outcome::Abandoned, running());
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
