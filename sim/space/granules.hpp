// The allocation state of each granule (16 bytes) of a heap.
#pragma once

#include <cstdint>

#include "shmcheck/sim/space/slot.hpp"

namespace shmcheck::sim {

/// A value from 1 to `Whole` is the number of the granule's bytes that are in a live block.
enum Granule : std::uint8_t { Outside = 0, Whole = granule_bytes, LiveHeader, FreedHeader, Freed };

inline Granule& granule_at(std::uint64_t heap_address) {
  return *layout::pointer<Granule>(Slot::granule_of(heap_address));
}

}  // namespace shmcheck::sim
