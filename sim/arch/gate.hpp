// Switches between the program's stack and the engine's, so that the program's depends on the program alone.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "shmcheck/model/records/symbols.hpp"
#include "shmcheck/sim/arch/cpu.hpp"

namespace shmcheck::sim {

/// One thread's state for switching stacks. gate.S has the offsets of these members.
struct Gate {
  /// The program's registers at its latest call into the engine.
  model::Registers registers;
  std::uint64_t engine_rsp = 0;
  std::uint64_t lowest_rsp = 0;
  void (*on_return)(int) = nullptr;
  /// Accesses in this range skip their hook: it is the stack of a process's only thread.
  std::uint64_t unchecked_begin = 0;
  std::uint64_t unchecked_bytes = 0;
  /// Counts the calls of models and the accesses outside the thread's own stack.
  std::uint32_t contacts = 0;
};
static_assert(offsetof(Gate, engine_rsp) == 64 && offsetof(Gate, contacts) == 104);

/// What `shmcheck_call_aside` leaves on the stack that it was called on.
struct AsideFrame {
  std::array<std::uint64_t, 6> saved_registers;
  void (*returns_to)();
};

extern "C" {
/// The running thread's gate.
extern Gate* shmcheck_gate;

/// Calls `function` on the program's stack, below its current frames.
std::uint64_t shmcheck_call_program(std::uint64_t first, std::uint64_t second, std::uint64_t third,
                                    const void* function);
/// As `shmcheck_call_program`, but passes the result to `Gate::on_return` and needs no engine frame.
[[noreturn]] void shmcheck_start_program(std::uint64_t first, std::uint64_t second, std::uint64_t third,
                                         const void* function);
/// Returns 0 from the call that `Gate::registers` describes.
[[noreturn]] void shmcheck_resume_program();
/// Where the program returns to from `shmcheck_call_program` and from `shmcheck_start_program`.
void shmcheck_after_call();
void shmcheck_after_main();
/// Lets the processor go on from a `cpu` that has just returned from a model, as if `shmcheck_call_program`
/// had called its outermost function.
std::uint64_t shmcheck_continue_program(const arch::Cpu* cpu);
/// The same, but the engine's frames are dropped. It also passes three arguments, for a call.
[[noreturn]] void shmcheck_return_to_program(const arch::Cpu* cpu);
/// A call of a model that returns here goes on in `shmcheck_on_diversion`, with its results.
void shmcheck_divert();
using VectorResult [[gnu::vector_size(16)]] = std::uint8_t;
extern void (*shmcheck_on_diversion)(std::uint64_t rax, std::uint64_t rdx, VectorResult xmm0,
                                     VectorResult xmm1);
/// Calls `model` with the arguments of a `cpu` that is at its gate, and puts the result there.
void shmcheck_call_model(arch::Cpu* cpu, std::uintptr_t model, bool is_wide);
/// Stores the stack pointer in `frames`, calls `function` on the stack `aside`, and returns on the stack
/// that `frames` then holds.
void shmcheck_call_aside(std::uint64_t* frames, std::uint64_t aside, void (*function)(void*), void* argument);
/// A breakpoint that looks to a debugger as if the program had called it.
void shmcheck_failure(const model::Registers* registers);

// Each calls the model in r11: for an `Import::Kind` of Model, WideModel, AccessHook and RangeHook.
void shmcheck_enter();
void shmcheck_enter_wide();
void shmcheck_enter_access();
void shmcheck_enter_range();
}

inline bool is_return_to_engine(std::uint64_t address) {
  return address == reinterpret_cast<std::uint64_t>(shmcheck_after_call) ||
         address == reinterpret_cast<std::uint64_t>(shmcheck_after_main);
}

/// Where `shmcheck_call_program` puts the stack pointer before its call.
inline std::uint64_t callback_stack_top(const model::Registers& registers) {
  constexpr std::uint64_t red_zone_bytes = 128;
  return (registers.rsp - red_zone_bytes) / 16 * 16;
}

model::Registers registers_of(const arch::Cpu& cpu, std::uint64_t rsp, std::uint64_t rip);
void load_registers(arch::Cpu& cpu, const model::Registers& registers);

/// Writes a jump to anywhere, of `far_jump_bytes`.
void write_far_jump(std::uint64_t at, std::uint64_t target);
inline constexpr std::uint64_t far_jump_bytes = 14;

/// Writes code that goes to `enter` with `model` in r11, in at most `gate_entry_bytes`.
void write_gate_entry(std::uint64_t at, void (*enter)(), std::uint64_t model);
inline constexpr std::uint64_t gate_entry_bytes = 32;

}  // namespace shmcheck::sim
