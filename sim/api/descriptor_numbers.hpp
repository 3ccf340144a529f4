// Whether threads share Linux's numbering of descriptors. run/memory/descriptor_numbers.cpp has the rule.
#pragma once

#include <cstdint>

#include "shmcheck/sim/api/cells.hpp"

namespace shmcheck::sim {

/// While numbers are apart, each thread but a process's first takes them from a range of its own.
bool are_numbers_apart();
/// The start of that range, which is above any number that Linux gives.
int first_own_number(ThreadId thread);

/// Two threads have taken numbers, and nothing orders them.
void note_competition_for_numbers();
/// The program may be about to notice that numbers are apart. If they are, the search starts again.
void require_lowest_numbers();
/// The running thread has got a value that may be another thread's number.
void note_possible_number(std::uint32_t value);

}  // namespace shmcheck::sim
