// Injected faults, beyond what calls.hpp offers to models.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace shmcheck::sim {

/// The crash point of a plain write to shared memory. Returns how many of its bytes will be written.
std::size_t crash_point_of_write(std::span<std::byte> bytes, std::string_view operation);

/// Before a look at shared state: a crash point, if it is the first look since a visible step.
void crash_point_of_read();

/// Whether `crash_point` would do anything.
bool has_crash_points();

}  // namespace shmcheck::sim
