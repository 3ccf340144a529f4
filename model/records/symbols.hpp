// How the simulator, while it records a trace, asks for the user's names and lines.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "shmcheck/model/records/trace.hpp"

namespace shmcheck::model {

/// The x86-64 registers that survive a call.
struct Registers {
  std::uint64_t rbx = 0;
  std::uint64_t rbp = 0;
  std::uint64_t r12 = 0;
  std::uint64_t r13 = 0;
  std::uint64_t r14 = 0;
  std::uint64_t r15 = 0;
  /// As it will be once the call has returned.
  std::uint64_t rsp = 0;
  /// The call's return address; after a signal, one past the first byte of the faulting instruction.
  std::uint64_t rip = 0;
};

/// A thread of the program, stopped in a call to the simulator.
struct StoppedThread {
  /// The path of the program's file.
  std::string_view program;
  /// What to add to an address in that file to get the address in this process.
  std::uint64_t load_bias = 0;
  Registers registers;
  /// Copies the process's bytes at an address; false if they are not all there.
  std::function<bool(std::uint64_t address, std::span<std::byte> into)> read;
};

/// What lies between a line of the user's and the call to the simulator. Each allows the ones before it.
enum class Route : std::uint8_t {
  /// The headers for atomics, so that the line decides the memory order.
  Atomics,
  /// Those for mutexes, condition variables and semaphores.
  Locks,
  /// Any other code of a system library.
  Library,
};

struct Caller {
  SourceLine line;
  std::string function;
  Route route = Route::Atomics;
};

class Symbols {
 public:
  virtual ~Symbols() = default;

  /// The innermost line on the thread's stack that is the user's own, not a system header's.
  virtual Site site(const StoppedThread& thread) = 0;

  /// An expression for `size` bytes at `address`, such as `world->slot[0]`; empty if none is known.
  virtual std::string name(const StoppedThread& thread, std::uint64_t address, std::uint64_t size) = 0;

  /// The line of `site`; nothing if that is unknown, or if shmcheck's own runtime makes the call.
  virtual std::optional<Caller> caller(const StoppedThread& /*thread*/) { return std::nullopt; }
};

}  // namespace shmcheck::model
