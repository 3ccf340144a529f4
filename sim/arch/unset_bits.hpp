// Which bits of a value the program has never set, and how operations pass that on. The rules are those of
// Memcheck (Seward and Nethercote, USENIX 2005), in their exact forms.
#pragma once

#include <array>
#include <cstdint>

#include "shmcheck/sim/arch/cpu.hpp"

namespace shmcheck::sim::arch {

struct UnsetByte {
  std::uint64_t bits : 8 = 0;
  /// Each unset bit is still the origin's bit in that position, or its inverse.
  std::uint64_t is_linear : 1 = 0;
  /// The number of the fresh byte from which it came.
  std::uint64_t origin : 46 = 0;
  /// Only in memory: what the byte held when this was noted. If it holds something else, the note is void.
  std::uint64_t value : 8 = 0;
};

/// An operand.
struct Bytes {
  unsigned size = 0;
  std::array<std::uint8_t, vector_bytes> values{};
  std::array<UnsetByte, vector_bytes> unset{};

  /// The first byte with an unset bit; one without if there is none.
  [[nodiscard]] UnsetByte first_unset() const;
  [[nodiscard]] bool is_set() const { return first_unset().bits == 0; }
  [[nodiscard]] bool is_wholly_unset() const;

  // These are about the first eight bytes.
  [[nodiscard]] std::uint64_t number() const;
  [[nodiscard]] std::uint64_t mask() const;
  /// `size` bytes whose unset bits are `mask`, and come from `cause`.
  static Bytes derived(unsigned size, std::uint64_t mask, UnsetByte cause);
};

enum class Bitwise : std::uint8_t { And, Or, Xor };

// These compute only what is unset, and not the values.
Bytes combine(Bitwise operation, const Bytes& left, const Bytes& right);
Bytes add(const Bytes& left, const Bytes& right);
Bytes subtract(const Bytes& left, const Bytes& right);
/// For an operation in which each bit of the result may depend on every bit of `cause`.
Bytes spread(unsigned size, UnsetByte cause);

Bytes inverted(Bytes bytes);
/// Takes equal bytes with one origin for copies of each other, and so as set: they would be equal in any
/// case.
void cancel_copies(Bytes& left, Bytes& right);

/// A bit for each pair of x86's conditions, in the order of their encoding, that depends on unset bits.
struct UnsetConditions {
  enum Bit : std::uint8_t {
    Overflow = 1,
    Below = 2,
    Equal = 4,
    BelowOrEqual = 8,
    Sign = 16,
    Parity = 32,
    Less = 64,
    LessOrEqual = 128,
    All = 255
  };

  std::uint8_t bits = 0;
  UnsetByte cause;

  static UnsetConditions of_comparison(Bytes left, Bytes right);
  /// After an operation that clears the carry and overflow flags. `value` is its result.
  static UnsetConditions of_result(const Bytes& result, std::uint64_t value);
};

/// What is unset in the program's memory.
class UnsetMemory {
 public:
  /// Whether some byte may be unset. Unlike `load`, it does not touch the memory.
  virtual bool may_be_unset(std::uint64_t address, unsigned size) = 0;
  /// Fills in `bytes.unset`, for a load that gave `bytes.values`.
  virtual void load(std::uint64_t address, Bytes& bytes) = 0;
  virtual void store(std::uint64_t address, const Bytes& bytes) = 0;
  /// As `store` with bytes that are all set, and now in memory.
  virtual void set(std::uint64_t address, std::uint64_t size) = 0;

 protected:
  ~UnsetMemory() = default;
};

}  // namespace shmcheck::sim::arch
