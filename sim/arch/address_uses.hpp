// Finds the instructions by which a program could tell threads apart by their addresses.
//
// Addresses are large numbers, so they are known by their value. An instruction is harmless if it would do
// the same after the owners had swapped their memory: it moves an address, adds an offset to it, looks at its
// alignment, tests two for equality, or compares two of one owner.
#pragma once

#include <cstdint>
#include <unordered_set>

#include "shmcheck/sim/arch/cpu.hpp"

namespace shmcheck::sim::arch {

struct Runnable;

class AddressUses {
 public:
  static constexpr std::uint32_t no_owner = UINT32_MAX;

  /// `owner_of` names the thread that a value points into, if that is one of those to be watched.
  explicit AddressUses(std::uint32_t (*owner_of)(std::uint64_t)) : owner_of_(owner_of) {}

  /// Call it before each instruction of the program.
  bool tells_owners_apart(const Runnable& runnable, const Cpu& cpu);
  /// Whether these bytes hold an address, or a part of one.
  bool has_address_in(std::uint64_t address, std::uint64_t size) const;

 private:
  struct Inputs;

  bool is_owned(std::uint64_t value) const { return owner_of_(value) != no_owner; }
  bool looks_into_address(const Runnable& runnable, const Cpu& cpu);
  void add_register(const Runnable& runnable, int index, const Cpu& cpu, Inputs& inputs) const;
  void add_memory(std::uint64_t address, std::uint64_t size, Inputs& inputs) const;
  void note_store(std::uint64_t address, unsigned size);
  bool reveals(const Runnable& runnable, const Inputs& inputs, std::uint64_t rip);

  std::uint32_t (*owner_of_)(std::uint64_t);
  /// The flags say which of two owners' addresses is the lower.
  bool has_order_in_flags_ = false;
  bool had_order_in_flags_ = false;
  /// The registers and words that only look like an address, since a part of one has been overwritten.
  std::uint32_t register_remnants_ = 0;
  std::unordered_set<std::uint64_t> remnants_;
};

}  // namespace shmcheck::sim::arch
