#include "shmcheck/sim/run/waiting/stepping.hpp"

#include <cstring>

#include "shmcheck/sim/run/core/scheduler.hpp"

namespace shmcheck::sim {
namespace {

[[noreturn]] void on_diversion(std::uint64_t rax, std::uint64_t rdx, VectorResult xmm0, VectorResult xmm1) {
  const Thread& self = running();
  arch::ShadowedCpu cpu;
  load_registers(cpu, self.gate.registers);
  cpu.rip = self.diversion.from;
  cpu.gprs[arch::Rax] = rax;
  cpu.gprs[arch::Rdx] = rdx;
  std::memcpy(cpu.vectors[0].data(), &xmm0, sizeof xmm0);
  std::memcpy(cpu.vectors[1].data(), &xmm1, sizeof xmm1);
  self.diversion.go_on(cpu);
  __builtin_unreachable();
}

}  // namespace

bool divert_return(void (*go_on)(arch::ShadowedCpu&)) {
  Thread& self = running();
  // A model may also open a call where the program has made none, as when a thread ends.
  std::uint64_t& return_address = layout::pointer<std::uint64_t>(self.gate.registers.rsp)[-1];
  if (return_address != self.gate.registers.rip || !layout::is_in_a_slot(return_address)) return false;
  shmcheck_on_diversion = on_diversion;
  self.diversion = {std::exchange(return_address, reinterpret_cast<std::uint64_t>(shmcheck_divert)), go_on};
  return true;
}

std::pair<Stepped, std::uint32_t> step_program(arch::ShadowedCpu& cpu, arch::Trends& trends) {
  Engine& state = engine();
  const arch::Follower::Code code = code_of_process();
  state.unset.cpu = &cpu;
  const arch::Halt halt = state.unset.follower.run(cpu, code, trends, running().id);
  state.unset.cpu = nullptr;
  if (halt.kind == arch::Halt::Kind::Unknown) end_execution(Outcome::TooLong);
  if (halt.kind != arch::Halt::Kind::Left) return {Stepped::ToPause, halt.instructions};
  if (!code.gates.contains(cpu.rip)) return {Stepped::BackToEngine, halt.instructions};
  stop_at_gate(cpu);
  pass_gate(cpu, state.gates.import_at(cpu.rip));
  return {Stepped::ThroughCall, halt.instructions};
}

}  // namespace shmcheck::sim
