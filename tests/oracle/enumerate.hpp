// The oracle: every execution of a program, by trying each way to extend each consistent graph.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "shmcheck/tests/oracle/axioms.hpp"

namespace shmcheck::oracle {

/// Executions are `Summary` texts. Those with a race are among them, since a failed turn of a wait,
/// which no summary shows, can order what would race without it.
struct Behaviour {
  std::set<std::string> complete;
  std::set<std::string> hangs;
  bool has_race = false;

  bool operator==(const Behaviour&) const = default;
};

/// One for each model.
using Behaviours = std::array<Behaviour, all_models.size()>;

/// Empty if the program has more consistent graphs than `most_graphs`, partial ones included.
std::optional<Behaviours> enumerate(const Program& program, std::size_t most_graphs);

}  // namespace shmcheck::oracle
