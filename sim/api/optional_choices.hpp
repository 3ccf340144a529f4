// Choices that a model offers only once a run has shown that the program could notice them.
#pragma once

#include <cstdint>
#include <string_view>

namespace shmcheck::sim {

/// Any number that stands for a choice in every run. If two collide, the search only explores more.
using ChoiceKey = std::uint32_t;

/// The key of the calling thread's current call, with the calls that lead to it.
ChoiceKey key_of_call();

/// The answer is the same throughout a search.
bool is_offered(ChoiceKey choice);
/// Unless the choice is offered already, the check starts again with it.
void require_choice(ChoiceKey choice);

/// Chooses whether a call fails for no reason, as a weak compare-exchange may. A loop that only tries again
/// is made to wait. `what` is a sentence for the trace.
bool fails_spuriously(std::string_view what);

}  // namespace shmcheck::sim
