// The counters of `eventfd`. A write happens before every later read.
#pragma once

#include "shmcheck/sim/os/files/pipes.hpp"

namespace shmcheck::sim::files {

Received read_counter(OpenFile& file, std::size_t limit);
Result write_counter(OpenFile& file, std::span<const std::byte> bytes);

/// What `poll` reports, of `wanted`.
int counter_events(Inode& inode, int wanted);

}  // namespace shmcheck::sim::files
