#include "shmcheck/sim/run/waiting/closing_loops.hpp"

#include <algorithm>
#include <cstring>

#include "shmcheck/sim/run/core/scheduler.hpp"

namespace shmcheck::sim {
namespace {

std::uint64_t& return_address_below(std::uint64_t rsp) { return layout::pointer<std::uint64_t>(rsp)[-1]; }

/// Returns just after a call or a return, where the processor needs only a few registers to go on.
void follow_loop(arch::ShadowedCpu& cpu) {
  // A thread that computes this much between two calls is not worth waiting for.
  constexpr std::int64_t most_overdrawn_instructions = 1 << 27;
  constexpr std::uint32_t last_calls_of_company = 2048;
  Engine& state = engine();
  ClosingLoops& loops = state.closing_loops;
  const bool has_company = state.is_joint_dry_run || state.is_long;
  const arch::Follower::Code code = code_of_process();
  std::int64_t instructions_left = loops.instructions;
  for (bool goes_on = loops.is_following(); goes_on;) {
    state.unset.cpu = &cpu;
    const arch::Halt halt = state.unset.follower.run(cpu, code, loops.trends, running().id);
    state.unset.cpu = nullptr;
    ++state.progress;
    instructions_left -= halt.instructions;
    if (halt.kind == arch::Halt::Kind::Unknown || instructions_left < -most_overdrawn_instructions)
      end_execution(Outcome::TooLong);
    if (halt.kind != arch::Halt::Kind::Left) continue;
    if (!code.gates.contains(cpu.rip)) return;
    stop_at_gate(cpu);
    pass_gate(cpu, state.gates.import_at(cpu.rip));
    goes_on = loops.is_following() && instructions_left > 0;
    if (!goes_on) loops.calls_left = std::min(loops.calls_left, has_company ? last_calls_of_company : 0);
  }
}

[[noreturn]] void on_diversion(std::uint64_t rax, std::uint64_t rdx, VectorResult xmm0, VectorResult xmm1) {
  Thread& self = running();
  arch::ShadowedCpu cpu;
  load_registers(cpu, self.gate.registers);
  cpu.rip = self.diverted_from;
  cpu.gprs[arch::Rax] = rax;
  cpu.gprs[arch::Rdx] = rdx;
  std::memcpy(cpu.vectors[0].data(), &xmm0, sizeof xmm0);
  std::memcpy(cpu.vectors[1].data(), &xmm1, sizeof xmm1);
  const std::uint64_t outer_rsp = self.gate.engine_rsp;
  // A signal handler and a model's callbacks need to know where the engine's frames for their call begin.
  self.gate.engine_rsp = layout::address(__builtin_frame_address(0)) - sizeof cpu - page_bytes;
  follow_loop(cpu);
  self.gate.engine_rsp = outer_rsp;
  return_address_below(cpu.gprs[arch::Rsp]) = cpu.rip;
  shmcheck_return_to_program(&cpu);
}

}  // namespace

void begin_following_loops(std::uint32_t instructions) {
  ClosingLoops& loops = engine().closing_loops;
  loops.calls_left = std::max(instructions, 1U);
  loops.instructions = instructions;
  ++loops.round;
  loops.trends.clear();
  shmcheck_on_diversion = on_diversion;
}

[[gnu::cold, gnu::noinline]] void follow_after_call() {
  ClosingLoops& loops = engine().closing_loops;
  Thread& self = running();
  --loops.calls_left;
  // A model may also open a call where the program has made none, as when a thread ends.
  std::uint64_t& return_address = return_address_below(self.gate.registers.rsp);
  if (return_address != self.gate.registers.rip || !layout::is_in_a_slot(return_address) ||
      std::exchange(self.followed_in_round, loops.round) == loops.round)
    return;
  self.diverted_from = std::exchange(return_address, reinterpret_cast<std::uint64_t>(shmcheck_divert));
}

}  // namespace shmcheck::sim
