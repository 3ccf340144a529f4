// Runs the program under the follower, in place of the crossings of gate.S.
#include <cstring>

#include "shmcheck/sim/run/core/reductions.hpp"
#include "shmcheck/sim/run/core/regions.hpp"
#include "shmcheck/sim/run/core/scheduler.hpp"
#include "shmcheck/sim/run/core/silence.hpp"
#include "shmcheck/sim/run/core/unset_reads.hpp"

namespace shmcheck::sim {
namespace {

using arch::ShadowedCpu;
using HaltKind = arch::Halt::Kind;

/// Reading a peer's whole variable is no part of copying something larger, so it can only be meant as a use.
bool reads_variable_of_peer(arch::UnsetByte cause) {
  const UnsetShadow& shadow = engine().unset.shadow;
  const FreshMemory* fresh = shadow.fresh_memory_of(cause.origin);
  return fresh != nullptr && fresh->kind == FreshMemory::Kind::ScalarVariable &&
         fresh->address == shadow.last_foreign_load && !running().is_on_stack(fresh->address);
}

void judge_use(ShadowedCpu& cpu, std::string_view use, arch::UnsetByte cause) {
  report_unset_use(use, cause);
  cpu.unset_registers = 0;
  cpu.conditions = {};
  engine().unset.shadow.set(engine().unset.shadow.last_unset_load, sizeof(std::uint64_t));
}

/// Following is slow, so a first sample gives way to a long run. A run without events must end in time too.
void end_if_followed_too_long() {
  constexpr std::uint64_t most_instructions = 1 << 25;
  Engine& state = engine();
  const bool gives_way = state.plan.event_limit != none && state.effort >= most_instructions;
  if (!gives_way && (state.event_bound != 0 || !state.is_overdue())) return;
  state.unset.cpu = nullptr;
  end_execution(gives_way ? Outcome::TooLong : Outcome::Abandoned);
}

/// Returns when the program returns to the engine.
void follow(ShadowedCpu& cpu) {
  UnsetReads& unset = engine().unset;
  const arch::Follower::Code code = code_of_process();
  // A signal handler and a model's callbacks need to know where the engine's frames for this call begin.
  const std::uint64_t outer_rsp =
      std::exchange(running().gate.engine_rsp, layout::address(__builtin_frame_address(0)));
  for (;;) {
    judge_silence_so_far(cpu);
    unset.shadow.enter_process();
    unset.cpu = &cpu;
    auto& uses = engine().address_uses;
    const auto [kind, cause, instructions] =
        unset.follower.run(cpu, unset.shadow, code, uses.get(), trends_of_silence());
    // Following an instruction costs about as much as checking an access.
    engine().effort += instructions;
    end_if_followed_too_long();
    if (uses) count_checked_instructions(instructions);
    switch (kind) {
      case HaltKind::Left:
        unset.cpu = nullptr;
        if (code.gates.contains(cpu.rip)) {
          follow_through_gate(cpu);
          if (!running().loops.is_looking_ahead()) break;
          unset.is_paused = true;
          cpu.gprs[arch::Rax] = shmcheck_continue_program(&cpu);
        }
        running().gate.engine_rsp = outer_rsp;
        return;
      case HaltKind::Paused:
        running().gate.registers = registers_of(cpu, cpu.gprs[arch::Rsp], cpu.rip + 1);
        check_silence();
        break;
      case HaltKind::Suspect:
        note_suspect(registers_of(cpu, cpu.gprs[arch::Rsp], cpu.rip), cause.bits != 0);
        if (cause.bits != 0 && reads_variable_of_peer(cause))
          report_unset_use("a read of another thread's variable", cause);
        break;
      case HaltKind::Branch: judge_use(cpu, "a branch", cause); break;
      case HaltKind::Address: judge_use(cpu, "an address", cause); break;
      case HaltKind::Target: judge_use(cpu, "the target of a call", cause); break;
      case HaltKind::TellsApart:
        missed_limits().refused.add(Reduction::Symmetry);
        uses.reset();
        break;
      case HaltKind::Unknown:
        stop_at_followed_instruction();
        unsupported("following a value that may be uninitialised through AVX-512 or a gather");
    }
  }
}

void prepare_call(ShadowedCpu& cpu, std::array<std::uint64_t, 3> arguments, const void* function,
                  void (*returns_to)()) {
  const std::uint64_t top = callback_stack_top(running().gate.registers);
  std::memcpy(layout::pointer(top - sizeof returns_to), &returns_to, sizeof returns_to);
  cpu.gprs[arch::Rsp] = top - sizeof returns_to;
  cpu.gprs[arch::Rbp] = running().gate.registers.rbp;
  for (std::size_t index = 0; index < arguments.size(); ++index)
    cpu.gprs[arch::argument_registers[index]] = arguments[index];
  cpu.rip = layout::address(function);
}

}  // namespace

void follow_until_exit(ShadowedCpu& cpu) {
  follow(cpu);
  Gate& gate = running().gate;
  const arch::UnsetByte cause = cpu.get(arch::Rax, 1).first_unset();
  if (cause.bits != 0) report_unset_use("the result of main", cause);
  gate.engine_rsp = layout::address(__builtin_frame_address(0));
  gate.registers = registers_of(cpu, cpu.gprs[arch::Rsp], cpu.rip);
  running().call_kind = CallKind::Model;
  ++gate.contacts;
  gate.on_return(static_cast<int>(cpu.gprs[arch::Rax]));
  __builtin_unreachable();
}

arch::Follower::Code code_of_process() {
  const Image& image = *running().process->image;
  std::vector<const Program*>& programs = engine().unset.programs;
  const auto number =
      static_cast<std::uint64_t>(std::ranges::find(programs, &image.program()) - programs.begin());
  if (number == programs.size()) programs.push_back(&image.program());
  return {{image.bias(), image.bias() + layout::image.bytes},
          number,
          {layout::gates, layout::gates + layout::gates_bytes}};
}

std::uint64_t follow_call(std::uint64_t first, std::uint64_t second, std::uint64_t third,
                          const void* function) {
  ShadowedCpu cpu;
  prepare_call(cpu, {first, second, third}, function, shmcheck_after_call);
  const CallKind kind = running().call_kind;
  follow(cpu);
  running().call_kind = kind;
  return cpu.gprs[arch::Rax];
}

void follow_main(std::uint64_t first, std::uint64_t second, std::uint64_t third, const void* function) {
  ShadowedCpu cpu;
  prepare_call(cpu, {first, second, third}, function, shmcheck_after_main);
  follow_until_exit(cpu);
}

void follow_resumed() {
  ShadowedCpu cpu;
  load_registers(cpu, running().gate.registers);
  follow_until_exit(cpu);
}

}  // namespace shmcheck::sim
