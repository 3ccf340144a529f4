// The record of what a process has mapped, which System V attachments share with `mmap`.
#pragma once

#include <cstdint>

#include "shmcheck/sim/models/kernel/files/descriptors.hpp"

namespace shmcheck::sim::files {

inline bool is_page_start(const void* address) { return operand(address) % page_bytes == 0; }

/// Splits the mappings that cross the range's ends, then calls `visit` with each one inside and its start.
void for_each_mapping(void* address, std::uint64_t length, FunctionRef<void(std::uintptr_t, Mapping&)> visit);

/// Notes a new mapping at `address`, in place of whatever was there. `mapping.end` is set here.
Result record_mapping(void* address, std::uint64_t length, Mapping mapping);

void remove_mappings(void* address, std::uint64_t length);

}  // namespace shmcheck::sim::files
