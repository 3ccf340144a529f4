// Where a program's functions are.
#pragma once

#include <string>
#include <vector>

#include "shmcheck/sim/machine/address_range.hpp"

namespace shmcheck::sim {

/// File addresses from the symbol table, sorted, each once.
/// Throws std::runtime_error if the file is no x86-64 ELF file.
std::vector<AddressRange> function_ranges(const std::string& program_path);

}  // namespace shmcheck::sim
