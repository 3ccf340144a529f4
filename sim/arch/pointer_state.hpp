// Which registers and stack slots may hold addresses within the frame, at one point of a function.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <vector>

#include "shmcheck/sim/arch/function_flow.hpp"

namespace shmcheck::sim::arch {

/// What a value may point into. The first bits stand for whatever each register pointed to on entry, and
/// the last for the roots: the addresses in the frame that the function forms.
using Targets = std::bitset<256>;
inline constexpr std::size_t whole_frame_target = gpr_count;
inline constexpr std::size_t any_array_target = gpr_count + 1;
/// The arguments that are being put on the stack for a call.
inline constexpr std::size_t outgoing_target = gpr_count + 2;
inline constexpr std::size_t first_root_target = gpr_count + 3;

struct Value {
  enum class Kind : std::uint8_t {
    Other,
    /// `number` itself, which may be a length.
    Constant,
    /// The address of the place `number`. Only in rsp and the frame pointer does it have no `targets`.
    Frame,
    /// The address `number` in the file.
    Static,
    /// The address `number` in the file plus something, as the target of a `switch` is.
    StaticPlusOffset,
  };

  Kind kind = Kind::Other;
  std::int64_t number = 0;
  Targets targets;

  [[nodiscard]] bool is_frame_base() const { return kind == Kind::Frame && targets.none(); }
  bool operator==(const Value&) const = default;
};

Value join(const Value& first, const Value& second);

class PointerState {
 public:
  std::array<Value, gpr_count> registers;
  /// See `Call::untouched`.
  GprSet untouched;
  /// The bytes from rsp up to here may have been written as arguments of the next call.
  Place arguments_end = lowest_place;

  static PointerState on_entry();

  [[nodiscard]] Place stack_pointer() const { return registers[Rsp].number; }
  [[nodiscard]] Value load(Places from) const;
  void store(Places to, const Value& value);

  /// Widens this state to hold on another path too. True if that changed it.
  bool merge(const PointerState& other);
  [[nodiscard]] std::size_t slot_count() const { return slots_.size(); }

 private:
  struct Slot {
    Places places;
    Value value;
    bool operator==(const Slot&) const = default;
  };

  /// Only the slots about whose value something is known. They may overlap.
  std::vector<Slot> slots_;
};

}  // namespace shmcheck::sim::arch
