// What a pipe holds, as one value. Linux keeps it in a ring of 16 pages, and frees a page only when all of it
// has been read. So how much fits depends on the sizes of the writes.
#pragma once

#include "shmcheck/sim/models/kernel/files/operations.hpp"

namespace shmcheck::sim::files {

/// The outcome of a read or a write. An empty pipe is the value 0.
struct RingChange {
  Value ring;
  /// The bytes that were read or written.
  Bytes moved;
};

RingChange take_from_ring(Value ring, std::size_t limit);

/// Adds as many of `bytes` as fit. Only the start of a write `may_share_page` with an earlier one.
RingChange add_to_ring(Value ring, Bytes bytes, bool may_share_page);

std::size_t bytes_in_ring(Value ring);
bool has_free_page(Value ring);

}  // namespace shmcheck::sim::files
