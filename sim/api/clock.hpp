// Virtual time. Each host has one clock, which is a location of the graph.
#pragma once

#include <cstdint>

namespace shmcheck::sim {

/// Times and durations saturate here.
inline constexpr std::uint64_t end_of_time_ns = std::uint64_t{1} << 62;

/// Nanoseconds since the job began, for the program to see. Opens its own call. A host's readings increase.
std::uint64_t read_clock_ns();

/// The latest time that the calling thread knows of. It adds no event; models use it to make deadlines.
std::uint64_t current_time_ns();

/// Lets time pass for the calling thread; 0 for a yield. It orders no memory.
void sleep_ns(std::uint64_t duration_ns);

/// A peer that has fallen too far behind runs before the caller's next event. This lets it run at once.
void let_peers_catch_up();

}  // namespace shmcheck::sim
