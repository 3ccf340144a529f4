// Finds where an exception from a call enters the calling function.
#pragma once

#include <cstdint>
#include <optional>

#include "shmcheck/traces/host/elf_file.hpp"

namespace shmcheck::sim {

/// The landing pad of the call at `address`, or 0 if it has none.
/// Nothing if the tables use an encoding that GCC and Clang do not use for position-independent code.
std::optional<std::uint64_t> landing_pad(const ElfFile& file, std::uint64_t address);

}  // namespace shmcheck::sim
