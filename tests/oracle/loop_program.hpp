// The programs with loops, time and faults, and how they are written as a line of text.
#pragma once

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include "shmcheck/tests/oracle/axioms.hpp"

namespace shmcheck::oracle::loops {

#include "shmcheck/tests/programs/oracle/loop_code.h"

enum class Fault : std::uint8_t { None, Crash, Timeouts };

using Code = std::vector<Instruction>;

struct Program {
  std::vector<Code> threads;
  bool as_processes = false;
  Model model = Sc;
  Fault fault = Fault::None;

  bool uses(Operation operation) const;
  bool uses(Place place) const;
  /// Whether anything in it depends on how long something takes.
  bool is_timed() const;
  /// Whether it can show more than interleavings.
  bool is_weak() const;

  /// Whether one thread counts in a word that another stores to. Few schedules let the count get far.
  bool resets_a_counter() const;

  /// For the interpreter.
  std::vector<std::string> arguments() const;
  /// Throws `std::runtime_error` if `line` is not as `<<` writes it.
  static Program parse(const std::string& line);
};

bool jumps(const Instruction& instruction, int result);

enum class Loop : std::uint8_t { None, Endless, CountsToLimit, WatchesClock };

/// The kind of the first jump backwards that spans the instruction.
Loop loop_around(const Code& code, std::size_t at);

/// Such as `threads rc11 none | load x ==0 ->0 | sleep 2, store x 1`. Jumps count instructions from 0.
std::ostream& operator<<(std::ostream& stream, const Program& program);

}  // namespace shmcheck::oracle::loops
