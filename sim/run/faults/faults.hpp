// Injected faults, beyond what api/calls.hpp offers to models.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace shmcheck::sim {

/// The crash point of a plain write to shared memory. Returns how many of its bytes will be written.
std::size_t crash_point_of_write(std::span<std::byte> bytes, std::string_view operation);

/// Before a read of shared state: a crash point, if this is the first read since a visible step.
void crash_point_of_read();

bool has_crash_points();

}  // namespace shmcheck::sim
