// Switches between the program's stack and the engine's, so that the program's depends on the program alone.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "shmcheck/model/records/symbols.hpp"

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
/// Stores the stack pointer in `frames`, calls `function` on the stack `aside`, and returns on the stack
/// that `frames` then holds.
void shmcheck_call_aside(std::uint64_t* frames, std::uint64_t aside, void (*function)(void*), void* argument);
/// A breakpoint that looks to a debugger as if the program had called it.
void shmcheck_failure(const model::Registers* registers);

// Each calls the model in r11: for an `Import::Kind` of Model, WideModel and AccessHook respectively.
void shmcheck_enter();
void shmcheck_enter_wide();
void shmcheck_enter_access();
}

/// Writes a jump to anywhere, of `far_jump_bytes`.
void write_far_jump(std::uint64_t at, std::uint64_t target);
inline constexpr std::uint64_t far_jump_bytes = 14;

/// Writes code that goes to `enter` with `model` in r11, in at most `gate_entry_bytes`.
void write_gate_entry(std::uint64_t at, void (*enter)(), std::uint64_t model);
inline constexpr std::uint64_t gate_entry_bytes = 32;

}  // namespace shmcheck::sim
