// The code and the stack of the calling thread's program.
#pragma once

#include <algorithm>

#include "shmcheck/sim/load/image.hpp"

namespace shmcheck::sim {

const Image& this_image();

/// The symbol that contains `address`, which is without the load bias; null if none does.
inline const ElfFile::Symbol* symbol_at(std::span<const ElfFile::Symbol> symbols, std::uint64_t address) {
  const auto next =
      std::ranges::upper_bound(symbols, address, {}, [](const auto& each) { return each.range.begin; });
  return next != symbols.begin() && next[-1].range.contains(address) ? &next[-1] : nullptr;
}

/// The program's registers at its latest call of a model.
const model::Registers& caller_registers();
std::uint64_t own_stack_top();
bool is_on_own_stack(std::uint64_t address);
std::uint64_t program_thread_locals();
/// Those that the program's code reaches now, which may be another thread's.
std::uint64_t thread_locals_in_use();

/// Calls a function of the program, which must not throw out of it.
std::uint64_t call_program(const void* function, std::uint64_t first = 0, std::uint64_t second = 0,
                           std::uint64_t third = 0);

/// `call_program` with fault injection off, for a model's own query. The function must add no events.
std::uint64_t call_program_without_faults(const void* function, std::uint64_t first, std::uint64_t second = 0,
                                          std::uint64_t third = 0);
/// Whether the thread is in a `call_program` other than that of its start routine.
bool is_in_callback();

/// The address to which the program's import of this name would be bound. There must be one.
std::uint64_t address_of_import(std::string_view name);
/// Goes on as if the program had called `function` in place of the model.
[[noreturn]] void replace_call(std::uint64_t function, std::array<std::uint64_t, 3> arguments);
/// Makes the open call return into the model of this name, which must begin with `reopen_call`.
void return_into(std::string_view name);
void reopen_call(const model::Registers& caller);

/// Calls `main`, whose result goes to `on_return`. Drops the caller's frames, so `fork` need not copy them.
[[noreturn]] void start_program(std::uint64_t argc, char** argv, char** environment, void (*on_return)(int));
/// In the child of a `fork`: returns 0 from the call that the parent made. If the parent's thread was not its
/// process's first, the return from its start routine calls `on_thread_end`.
[[noreturn]] void resume_program(void (*on_thread_end)(int));

}  // namespace shmcheck::sim
