// Implements api/heap.hpp. Small blocks come from the calling thread's slot, and large ones are mappings.
#include "shmcheck/sim/api/heap.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/run/core/address_reuse.hpp"
#include "shmcheck/sim/run/core/interruptions.hpp"
#include "shmcheck/sim/run/core/regions.hpp"
#include "shmcheck/sim/run/recording/findings.hpp"
#include "shmcheck/sim/space/granules.hpp"

namespace shmcheck::sim {
namespace {

/// Larger blocks are mappings, whose cost does not grow with their size.
constexpr std::uint64_t largest_small_block = 128 * layout::kib;
constexpr std::uint64_t largest_block = 32 * layout::gib;

bool is_possible(std::size_t size, std::size_t alignment) {
  return size <= largest_block && alignment <= layout::gib;
}

/// The granule before `block`; `Outside` unless it is in a heap of the running process.
Granule header_of(std::uint64_t block) {
  const bool may_be_block = layout::is_in_a_slot(block) && block % granule_bytes == 0 &&
                            layout::heap.holds(layout::offset_of(block - granule_bytes)) &&
                            reaches_slot(*running().process, layout::slot_of(block));
  return may_be_block ? granule_if_used(block - granule_bytes) : Outside;
}

}  // namespace

void* heap_allocate(std::size_t size, std::size_t alignment) {
  if (!is_possible(size, alignment)) return nullptr;
  if (size > largest_small_block) return map_block(size, alignment, false);
  std::uint64_t block = engine().is_long ? take_spare_block(size, alignment) : 0;
  if (block == 0) {
    const bool may_grow = engine().is_long || engine().lessons.premises.refinements.reuses();
    block = running().slot.take_heap(may_grow ? size_class(size) : size, alignment);
    if (block == 0) unsupported("a thread that allocates more than 16 GiB in one execution");
    engine().private_bytes += size + granule_bytes;
  }
  mark_as_live(block, size);
  return layout::pointer(block);
}

void* heap_allocate_unset(std::size_t size, std::size_t alignment) {
  const bool is_large = size > largest_small_block && is_possible(size, alignment);
  void* block = is_large ? map_block(size, alignment, true) : heap_allocate(size, alignment);
  if (block == nullptr) return nullptr;
  if (!is_large) std::memset(block, unset_byte, size);
  if (engine().unset.is_following) {
    engine().unset.shadow.enter_process();
    engine().unset.shadow.add_block(layout::address(block), size);
  }
  return block;
}

std::size_t heap_block_size(const void* block, std::string_view operation) {
  const std::uint64_t address = layout::address(block);
  const Granule header = header_of(address);
  if (header == LiveHeader) return header_before(address).size;
  const Mapping* mapping = find_mapping(*running().process, address);
  if (mapping != nullptr && mapping->block_bytes != 0 && mapping->range.begin == address)
    return mapping->block_bytes;
  end_with_bad_access(address, 1,
                      text("{} of address {:#x}: {}", operation, address,
                           header == FreedHeader ? "its block has already been freed"
                                                 : "it is no block of this process's heap"));
}

void heap_free(void* block, std::string_view operation) {
  if (block == nullptr) return;
  finish_pending_access();
  const std::uint64_t address = layout::address(block);
  const std::size_t size = heap_block_size(block, operation);
  if (running().process->is_watched) engine().models.judge_free(address, size, operation);
  if (size > largest_small_block) return unmap(block, layout::round_up(size, page_bytes));
  if (engine().has_signals) learn_interrupted_words(address, size, Use::Write);
  if (process_is_threaded()) {
    const std::uint64_t switches = engine().switches;
    check_free(block, size, operation);
    // The check may have let other threads run, and one may have freed the block.
    if (switches != engine().switches) heap_block_size(block, operation);
  }
  mark_as_freed(address, running().id);
  running().noted_blocks = {};
  if (engine().is_long) keep_spare_block(address);
}

}  // namespace shmcheck::sim
