// Implements api/optional_choices.hpp. The choices that are offered are a refinement of the search.
#include "shmcheck/sim/api/optional_choices.hpp"

#include "shmcheck/sim/run/core/engine.hpp"
#include "shmcheck/sim/run/core/events.hpp"

namespace shmcheck::sim {

ChoiceKey key_of_call() { return static_cast<ChoiceKey>(call_context()); }

bool is_offered(ChoiceKey choice) { return engine().lessons.premises.refinements.choices.contains(choice); }

void require_choice(ChoiceKey choice) {
  // A script holds the choices that its execution had.
  if (is_offered(choice) || engine().is_scripted) return;
  engine().missed_premises().refinements.choices.insert(choice);
  engine().lacks_refinement = true;
}

bool fails_spuriously(std::string_view what) { return run_spurious_choice(false, what); }

}  // namespace shmcheck::sim
