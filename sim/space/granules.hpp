// The allocation state of each granule (16 bytes) of a heap.
#pragma once

#include <algorithm>
#include <cstdint>

#include "shmcheck/sim/space/slot.hpp"

namespace shmcheck::sim {

/// A value from 1 to `Whole` is the number of the granule's bytes that are in a live block.
enum Granule : std::uint8_t { Outside = 0, Whole = granule_bytes, LiveHeader, FreedHeader, Freed };

inline Granule& granule_at(std::uint64_t heap_address) {
  return *layout::pointer<Granule>(Slot::granule_of(heap_address));
}

/// Fills the granule before a block.
struct BlockHeader {
  /// As requested.
  std::uint64_t size;
  /// The thread that has freed the block, if one has.
  ThreadId freer;
  /// The program has asked for it, so it could have had a freed block's address. A model's own never has.
  bool may_reuse_address;
};
static_assert(sizeof(BlockHeader) == granule_bytes);

inline BlockHeader& header_before(std::uint64_t block) {
  return *layout::pointer<BlockHeader>(block - granule_bytes);
}

inline void mark_as_live(std::uint64_t block, std::uint64_t size) {
  header_before(block) = {size};
  granule_at(block - granule_bytes) = LiveHeader;
  Granule* rest = std::fill_n(&granule_at(block), size / granule_bytes, Whole);
  if (size % granule_bytes != 0) *rest = static_cast<Granule>(size % granule_bytes);
}

inline void mark_as_freed(std::uint64_t block, ThreadId freer) {
  BlockHeader& header = header_before(block);
  header.freer = freer;
  granule_at(block - granule_bytes) = FreedHeader;
  std::fill_n(&granule_at(block), layout::round_up(header.size, granule_bytes) / granule_bytes, Freed);
}

}  // namespace shmcheck::sim
