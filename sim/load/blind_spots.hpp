// Finds the parts of a program whose accesses reach no hook, so that a verdict can name them.
#pragma once

#include <string>
#include <vector>

#include "shmcheck/sim/load/program.hpp"

namespace shmcheck::sim {

struct Unseen {
  /// A sentence for each kind of uninstrumented code.
  std::vector<std::string> assumptions;
  /// A clause for each kind that rules out `verified`, which says how to mend it.
  std::vector<std::string> remedies;
};

Unseen unseen_in(const Programs& programs);

/// Whether every access reaches a hook, which also rules out any code of the compiled C++ library.
bool is_wholly_instrumented(const Programs& programs);

}  // namespace shmcheck::sim
