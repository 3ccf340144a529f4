// Implements api/program.hpp: calls from the models into the program under test.
#include "shmcheck/sim/api/program.hpp"

#include "shmcheck/sim/run/core/engine.hpp"

namespace shmcheck::sim {

const Image& this_image() { return *running().process->image; }
const model::Registers& caller_registers() { return running().gate.registers; }
std::uint64_t own_stack_top() { return running().stack_top; }
bool is_on_own_stack(std::uint64_t address) { return running().is_on_stack(address); }
std::uint64_t program_thread_locals() { return running().program_locals; }

std::uint64_t thread_locals_in_use() {
  const std::uint64_t borrowed = engine().models.borrowed_thread_locals();
  return borrowed != 0 ? borrowed : program_thread_locals();
}

bool is_in_callback() { return running().callbacks > (thread_key() == this_process() ? 0U : 1U); }

void resume_program(void (*on_thread_end)(int)) {
  Gate& gate = running().gate;
  // The engine's frames, to which a start routine returns, stay with the parent.
  if (gate.on_return == nullptr) {
    gate.on_return = on_thread_end;
    *layout::pointer<void (*)()>(callback_stack_top({.rsp = own_stack_top()}) - sizeof(void*)) =
        shmcheck_after_main;
  }
  engine().unset.is_following ? follow_resumed() : shmcheck_resume_program();
}

std::uint64_t call_program(const void* function, std::uint64_t first, std::uint64_t second,
                           std::uint64_t third) {
  finish_pending_access();
  Thread& self = running();
  const model::Registers registers = self.gate.registers;
  ++self.callbacks;
  const std::uint64_t result =
      (engine().unset.is_following ? follow_call : shmcheck_call_program)(first, second, third, function);
  --self.callbacks;
  finish_pending_access();
  self.gate.registers = registers;
  return result;
}

std::uint64_t call_program_without_faults(const void* function, std::uint64_t first, std::uint64_t second,
                                          std::uint64_t third) {
  const std::uint32_t faults = std::exchange(engine().enabled_faults, 0);
  const std::uint64_t result = call_program(function, first, second, third);
  engine().enabled_faults = faults;
  return result;
}

std::uint64_t address_of_import(std::string_view name) {
  const Import& import = *engine().models.imports.find(name);
  return import.kind == Import::Kind::Host ? import.target : engine().gates.entry_for(import);
}

void replace_call(std::uint64_t function, std::array<std::uint64_t, 3> arguments) {
  finish_pending_access();
  arch::ShadowedCpu cpu;
  load_registers(cpu, caller_registers());
  for (std::size_t index = 0; index < arguments.size(); ++index)
    cpu.gprs[arch::argument_registers[index]] = arguments[index];
  cpu.gprs[arch::Rsp] -= sizeof cpu.rip;
  cpu.rip = function;
  if (engine().unset.is_following && !engine().unset.is_paused) follow_until_exit(cpu);
  layout::pointer<std::uint64_t>(cpu.gprs[arch::Rsp])[-1] = function;
  shmcheck_return_to_program(&cpu);
}

void return_into(std::string_view name) {
  layout::pointer<std::uint64_t>(caller_registers().rsp)[-1] = address_of_import(name);
}

void reopen_call(const model::Registers& caller) {
  running().gate.registers = caller;
  layout::pointer<std::uint64_t>(caller.rsp)[-1] = caller.rip;
}

void start_program(std::uint64_t argc, char** argv, char** environment, void (*on_return)(int)) {
  running().gate.on_return = on_return;
  const void* entry = layout::pointer(this_image().bias() + this_image().program().entry);
  if (engine().unset.is_following)
    follow_main(argc, layout::address(argv), layout::address(environment), entry);
  shmcheck_start_program(argc, layout::address(argv), layout::address(environment), entry);
}

}  // namespace shmcheck::sim
