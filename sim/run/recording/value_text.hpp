// The values of a trace's steps, as text that is the same in every run.
#pragma once

#include <cstdint>
#include <string>

#include "shmcheck/sim/api/cells.hpp"

namespace shmcheck::sim {

/// Formats a word of `size` bytes. Its type is unknown, so addresses and small negative numbers are guessed.
std::string value_text(Value value, std::uint64_t size);

/// The text of the value in memory; empty unless `size` is 1, 2, 4 or 8.
std::string value_at(std::uint64_t address, std::uint64_t size);

}  // namespace shmcheck::sim
