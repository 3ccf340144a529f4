// Virtual time. What a thread's clock shows depends only on the thread's causal past.
#pragma once

#include <cstdint>

namespace shmcheck::sim {

/// Nanoseconds since the job began, for a value that the program gets to see. Each reading is later.
std::uint64_t read_clock_ns();

/// The same, for a model's own use, such as turning a time-out into a deadline.
std::uint64_t current_time_ns();

/// Lets time pass for the calling thread; 0 for a yield. It orders nothing.
void sleep_ns(std::uint64_t duration_ns);

}  // namespace shmcheck::sim
