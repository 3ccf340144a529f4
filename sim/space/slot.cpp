#include "shmcheck/sim/space/slot.hpp"

#include <sys/mman.h>

#include <algorithm>

namespace shmcheck::sim {
namespace {

using layout::address_of;

constexpr int read_write = PROT_READ | PROT_WRITE;

std::uint64_t take(std::uint64_t& end, std::uint64_t limit, std::uint64_t bytes, std::uint64_t alignment) {
  if (alignment > layout::gib) return 0;
  const std::uint64_t begin = layout::round_up(end, alignment);
  if (begin > limit || bytes > limit - begin) return 0;
  end = begin + bytes;
  return begin;
}

}  // namespace

Slot::Slot(ThreadId id)
    : id_(id),
      locals_(address_of(id, layout::process_locals), layout::process_locals.bytes, read_write),
      stack_(address_of(id, layout::stack), layout::stack.bytes, read_write),
      granules_(address_of(id, layout::granules), page_bytes, read_write),
      heap_(address_of(id, layout::heap), page_bytes, read_write),
      heap_begin_(address_of(id, layout::heap) + layout::colour(id)),
      ends_(empty()) {}

Slot::~Slot() { munmap(layout::pointer(address_of(id_, layout::mappings)), layout::mappings.bytes); }

void Slot::rewind(Ends earlier) {
  if (ends_.heap != earlier.heap) {
    zero_private(earlier.heap, ends_.heap - earlier.heap);
    zero_private(granule_of(earlier.heap), (ends_.heap - earlier.heap) / granule_bytes);
  }
  ends_ = earlier;
}

std::uint64_t Slot::take_heap(std::uint64_t bytes, std::uint64_t alignment) {
  // Room before each block for its header.
  ends_.heap += granule_bytes;
  const std::uint64_t limit = layout::slot_address(id_) + layout::heap.end() - page_bytes;
  const std::uint64_t block =
      take(ends_.heap, limit, layout::round_up(bytes, granule_bytes), std::max(alignment, granule_bytes));
  // Vector code reads past the end of a block.
  heap_.reach(ends_.heap + page_bytes / 2);
  granules_.reach(granule_of(ends_.heap) + 1);
  return block;
}

std::uint64_t Slot::take_addresses(std::uint64_t bytes, std::uint64_t alignment) {
  // A gap, so that running off the end of one mapping does not land in the next.
  ends_.mappings += page_bytes;
  const std::uint64_t limit = layout::slot_address(id_) + layout::mappings.end();
  return take(ends_.mappings, limit, bytes, std::max(alignment, page_bytes));
}

}  // namespace shmcheck::sim
