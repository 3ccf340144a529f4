// The crossings between the program and the engine. Each has a stack of its own, so that the
// program's stack depends on the program alone and can be compared, copied or overflowed.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "shmcheck/model/records/symbols.hpp"

namespace shmcheck::sim {

/// One thread's side of the crossings. gate.S knows the offsets.
struct Gate {
  /// The program's, as of its latest call into the engine.
  model::Registers registers;
  std::uint64_t engine_rsp = 0;
  std::uint64_t lowest_rsp = 0;
  void (*on_return)(int) = nullptr;
  /// Accesses here need no check: it is the stack of a process's only thread.
  std::uint64_t private_begin = 0;
  std::uint64_t private_bytes = 0;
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
/// The running thread's.
extern Gate* shmcheck_gate;

/// Calls `function` below the program's frames.
std::uint64_t shmcheck_call_program(std::uint64_t first, std::uint64_t second, std::uint64_t third,
                                    const void* function);
/// The same, but the result goes to `Gate::on_return`. No engine frame is needed afterwards.
[[noreturn]] void shmcheck_start_program(std::uint64_t first, std::uint64_t second, std::uint64_t third,
                                         const void* function);
/// Returns 0 from the call that `Gate::registers` describes.
[[noreturn]] void shmcheck_resume_program();
/// Stores the stack pointer in `frames`, calls `function` on the stack `aside`, and returns on the stack
/// that `frames` then holds.
void shmcheck_call_aside(std::uint64_t* frames, std::uint64_t aside, void (*function)(void*), void* argument);
/// A breakpoint that looks to a debugger as if the program had called it.
void shmcheck_failure(const model::Registers* registers);

// Each calls the model whose address is in r11: a usual one, one with arguments on the stack, and the hook of
// an access.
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
