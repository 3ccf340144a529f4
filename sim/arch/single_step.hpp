// Runs one instruction of the program on a `Cpu`. The processor does the work, in a stub that loads the
// registers which the instruction uses; that is a hundred times as quick as a trap after each.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "shmcheck/sim/arch/cpu.hpp"
#include "shmcheck/sim/arch/instruction.hpp"

namespace shmcheck::sim::arch {

/// The general-purpose registers are numbered as `Gpr`, and the vector registers follow.
inline constexpr int no_register = -1;
int register_number(ZydisRegister reg);

struct MemoryOperand {
  int base = no_register;
  int index = no_register;
  std::uint8_t scale = 0;
  unsigned size = 0;
  /// From the base, or from the start of the instruction if that `is_relative`.
  std::int64_t displacement = 0;
  bool is_relative = false;
  bool is_thread_local = false;
  bool is_read = false;
  bool is_written = false;

  MemoryOperand() = default;
  MemoryOperand(const Instruction& instruction, const ZydisDecodedOperand& operand);

  [[nodiscard]] std::uint64_t address(const Cpu& cpu) const {
    std::uint64_t sum = displacement;
    if (base != no_register) sum += cpu.gprs[base];
    if (index != no_register) sum += cpu.gprs[index] * scale;
    if (is_relative) sum += cpu.rip;
    if (is_thread_local) sum += reinterpret_cast<std::uint64_t>(__builtin_thread_pointer());
    return sum;
  }
};

/// An instruction that is ready to run at any address.
struct Runnable {
  enum class Kind : std::uint8_t {
    Plain,
    Nothing,
    Repeated,
    Branch,
    UnsetCheck,
    Jump,
    Call,
    Return,
    Unknown
  };

  Kind kind = Kind::Plain;
  std::uint8_t length = 0;
  /// The low four bits of the opcode.
  std::uint8_t condition = 0;
  bool reads_flags = false;
  bool writes_flags = false;
  std::uint8_t memory_count = 0;
  /// A bit for each `register_number` that is read or written.
  std::uint32_t registers = 0;
  /// Only for `Plain` and `Repeated`. It leaves `rip` as it is.
  void (*run)(Cpu*) = nullptr;
  /// For a direct jump or call, from the instruction's start to its target. For a return, what else it pops.
  std::optional<std::uint64_t> distance;
  /// As `Runnables::at` was given it, and the instructions that last ran after this one.
  std::uint64_t key = 0;
  mutable std::array<const Runnable*, 2> successors{};
  /// Without the return address of a call or a return.
  std::array<MemoryOperand, 2> memory;
  /// Decoded as if at address 0. It is large and seldom needed, so it is kept apart.
  const Instruction* instruction = nullptr;
};

bool condition_holds(unsigned code, const Cpu& cpu);

class Runnables {
 public:
  Runnables() = default;
  Runnables(const Runnables&) = delete;
  Runnables& operator=(const Runnables&) = delete;
  ~Runnables();

  /// `key` is equal for the same instruction in each copy of a program. `previous` ran just before, or is
  /// null.
  const Runnable& at(std::uint64_t address, std::uint64_t key, const Runnable* previous) {
    const Runnable*& guess = previous == nullptr
                                 ? recent_[key % recent_.size()]
                                 : previous->successors[key == previous->key + previous->length ? 0 : 1];
    if (guess == nullptr || guess->key != key) guess = &find(address, key);
    return *guess;
  }

 private:
  const Runnable& find(std::uint64_t address, std::uint64_t key);
  void* keep_code(std::span<const std::uint8_t> code);

  std::array<const Runnable*, 4096> recent_{};
  std::unordered_map<std::uint64_t, Runnable> all_;
  std::deque<Instruction> instructions_;
  std::vector<std::uint8_t*> chunks_;
  std::size_t used_of_chunk_ = 0;
};

}  // namespace shmcheck::sim::arch
