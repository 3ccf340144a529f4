// The record of what a process has mapped, which System V attachments share with `mmap`.
#pragma once

#include <cstdint>

#include "shmcheck/sim/os/files/descriptors.hpp"

namespace shmcheck::sim::files {

/// Notes a new mapping at `address`, in place of whatever was there. `mapping.end` is set here.
Result record_mapping(void* address, std::uint64_t length, Mapping mapping);

void remove_mappings(void* address, std::uint64_t length);

}  // namespace shmcheck::sim::files
