// The engine's part in api/descriptor_numbers.hpp.
#pragma once

#include <cstdint>

namespace shmcheck::sim {

/// The running thread reads these bytes while numbers are apart.
void look_for_numbers(std::uint64_t identity, std::uint64_t bytes);

/// Its latest event is an atomic write, while numbers are apart.
void look_for_published_numbers();

/// At the end of a run that may teach.
void judge_descriptor_numbers();

}  // namespace shmcheck::sim
