// The record of what a process has mapped, which System V attachments share with `mmap`.
#pragma once

#include <cstdint>

#include "shmcheck/sim/models/kernel/files/descriptors.hpp"

namespace shmcheck::sim::files {

/// More than a process's whole address space.
inline constexpr std::uint64_t impossible_bytes = std::uint64_t{1} << 47;

inline bool is_page_start(const void* address) { return operand(address) % page_bytes == 0; }

/// Whether Linux would have every page of the range mapped, be it for a mapping, the heap, a stack or the
/// program.
bool has_pages(const void* address, std::uint64_t length);

/// Splits the mappings that cross the range's ends, then calls `visit` with each one inside and its start.
void for_each_mapping(void* address, std::uint64_t length, FunctionRef<void(std::uintptr_t, Mapping&)> visit);

/// Notes a new mapping at `address`, in place of whatever was there. `mapping.end` is set here.
Result record_mapping(void* address, std::uint64_t length, Mapping mapping);

void remove_mappings(void* address, std::uint64_t length);

}  // namespace shmcheck::sim::files
