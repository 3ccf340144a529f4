// The values of a trace's steps, as text that is the same in every run.
#pragma once

#include <cstdint>
#include <string>

#include "shmcheck/sim/api/cells.hpp"

namespace shmcheck::sim {

/// Of a word of `size` bytes, whose type is unknown: a small negative number and an address are guessed at.
std::string value_text(Value value, std::uint64_t size);

/// What memory holds there; empty unless that is a word of at most 8 bytes.
std::string value_at(std::uint64_t address, std::uint64_t size);

}  // namespace shmcheck::sim
