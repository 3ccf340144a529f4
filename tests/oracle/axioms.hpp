// The three memory models as their papers state them. Nothing here comes from model/ or sim/.
#pragma once

#include <bitset>
#include <span>
#include <string_view>

#include "shmcheck/tests/oracle/program.hpp"

namespace shmcheck::oracle {

enum Model : std::uint8_t { Rc11, Tso, Sc };
inline constexpr std::array all_models{Rc11, Tso, Sc};
inline constexpr std::array<std::string_view, all_models.size()> model_names{"rc11", "tso", "sc"};
using Models = std::bitset<all_models.size()>;

enum class Kind : std::uint8_t { Read, Write, Fence };

/// What an event adds to a `Summary`.
enum class Shown : std::uint8_t { Nothing, Access, Result };

/// Initial writes are no events: nothing leads to one, so none is on a cycle.
struct Event {
  int thread = 0;
  Kind kind = Kind::Fence;
  Mode mode = Mode::Relaxed;
  /// -1 for a fence.
  int location = -1;
  int value = 0;
  /// A write's place in coherence order, from 1. For a read, that of the write it reads; 0 if the initial.
  int rank = 0;
  /// Part of a read-modify-write, even of one that does not write.
  bool is_update = false;
  /// An access to the mutex or to a futex's sleepers.
  bool is_kernel = false;
  Shown shown = Shown::Nothing;
  /// A read or write of several locations is an event for each. All but the first have this set.
  bool continues = false;
};

struct Judgement {
  Models consistent;
  bool has_race = false;
};

/// The events of each thread are in program order.
Judgement judge(std::span<const Event> events);

/// No standard says what accesses of different sizes may do. `judge` takes the weakest reading of RC11, in
/// which they are only not torn. This is a strong one: under `Rc11` it has what ARMv8 does without load
/// buffering.
Judgement judge_strictly(std::span<const Event> events);

}  // namespace shmcheck::oracle
