// Virtual time. Each host has one clock, which is a location of the graph.
#pragma once

#include <cstdint>

namespace shmcheck::sim {

/// Times and durations saturate here.
inline constexpr std::uint64_t end_of_time_ns = std::uint64_t{1} << 62;

/// Nanoseconds since the job began, for a value that the program gets to see. It is a call of its own, and
/// each reading on a host is later than the one before.
std::uint64_t read_clock_ns();

/// What the calling thread knows of the time, for a model's own use, such as making a deadline.
std::uint64_t current_time_ns();

/// Lets time pass for the calling thread; 0 for a yield. It orders no memory.
void sleep_ns(std::uint64_t duration_ns);

}  // namespace shmcheck::sim
