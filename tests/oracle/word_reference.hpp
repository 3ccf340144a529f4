// The oracle for programs whose accesses differ in size, or race. Their executions are compared by the values
// read.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "shmcheck/tests/oracle/axioms.hpp"

namespace shmcheck::oracle {

/// An instruction's `location`, as in word_interpreter.c. The first five lie in one word of 4 bytes.
enum WordPlace : std::uint8_t { FirstByte, SecondByte, LowHalf, HighHalf, WholeWord, OtherWord };

struct Outcomes {
  /// The interpreter's marks, as `Runs::endings` has them.
  std::set<std::string> endings;
  bool has_hang = false;
  /// Of `PlainRead` and `PlainWrite`. A load or store of `Mode::Plain` counts as relaxed.
  bool has_race = false;
};

/// For each model. The two differ only under `Rc11`; see `judge_strictly`.
struct WordReference {
  std::array<Outcomes, all_models.size()> required;
  std::array<Outcomes, all_models.size()> allowed;
};

/// Empty if the program has more consistent graphs than `most_graphs`, partial ones included.
std::optional<WordReference> word_reference(const Program& program, std::size_t most_graphs);

}  // namespace shmcheck::oracle
