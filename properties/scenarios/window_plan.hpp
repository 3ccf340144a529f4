// The language of scenarios/windows.cpp. Its first argument is `FLAVOUR,CELL_TYPE,IS_REVERSED`. Each later
// one is a step: its name, then the numbers of `Step` in their order, such as `put,0,0,1,2,1,1,7`. Those left
// out are 0.
#pragma once

#include <cstddef>
#include <cstdint>

namespace scenario::window_plan {

inline constexpr std::size_t cells_per_rank = 4;
/// How many operations a rank can make.
inline constexpr std::size_t slots = 64;

enum class Flavour : std::uint8_t { Allocated, Created, Shared, Dynamic };
/// The last has no atomic instruction.
enum class CellType : std::uint8_t { Long, Double, LongDouble };
enum class Outcome : std::uint8_t { Success, OutOfTurn, OutOfRange, NoSuchRank };
enum class Op : std::uint8_t { None, Add, Maximum, Replace };

struct Step {
  /// In the window. It ignores the others' steps.
  std::size_t rank = 0;
  Outcome outcome = Outcome::Success;
  /// A target, or a group as one bit for each rank.
  std::size_t target = 0;
  /// An operation covers `count` cells, `stride` apart. A local step has one cell.
  std::size_t cell = 0;
  std::size_t count = 0;
  std::size_t stride = 0;
  /// Written to the first cell, and one more to each next. For a synchronisation, its assertions or kind of
  /// lock.
  std::size_t value = 0;
  /// The buffers that an operation uses.
  std::size_t slot = 0;
  Op op = Op::None;
  /// Of a swap.
  std::size_t expected = 0;
  /// An operation is made with a request, which is then waited for.
  bool has_request = false;
};

/// Bits in the `value` of a fence.
inline constexpr std::size_t no_precede = 1;
inline constexpr std::size_t no_succeed = 2;

}  // namespace scenario::window_plan
