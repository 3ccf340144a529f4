// The oracle for programs with loops: what a checker must find, and what it may.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "shmcheck/tests/oracle/loop_program.hpp"

namespace shmcheck::oracle::loops {

/// The interpreter's marks, in order, each followed by a space: for each thread that has ended its number,
/// notes and counter; then the memory, if all have ended and they share a process.
using Ending = std::string;

struct Outcomes {
  std::set<Ending> complete;
  /// The texts of the assertions that fail.
  std::set<std::string> failures;
  /// As far as they have got, the executions that cannot end, and those in a livelock.
  std::set<Ending> hangs;
  std::set<Ending> livelocks;

  bool has_bug() const { return !failures.empty() || !hangs.empty() || !livelocks.empty(); }
  bool operator==(const Outcomes&) const = default;
};

/// The two differ only for a program with time, or with weak orders under TSO.
struct Expected {
  Outcomes must;
  Outcomes may;
};

/// Which part of the semantics to leave out, to learn whether it matters to a program.
enum class Without : std::uint8_t { Nothing, Time, SpuriousEvents };

/// Empty if one of its graphs has more than `most_states`.
std::optional<Expected> expect(const Program& program, std::size_t most_states,
                               Without without = Without::Nothing);

}  // namespace shmcheck::oracle::loops
