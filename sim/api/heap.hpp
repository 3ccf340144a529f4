// The program's heap. A block has a fresh address, so stale pointers are caught, unless `maybe_reuse` moves
// it.
#pragma once

#include <cstddef>
#include <string_view>

namespace shmcheck::sim {

/// Zero-filled; null if no machine could provide it. `alignment` is a power of two.
void* heap_allocate(std::size_t size, std::size_t alignment = alignof(std::max_align_t));

/// As `heap_allocate`, but the block is uninitialised.
void* heap_allocate_unset(std::size_t size, std::size_t alignment = alignof(std::max_align_t));

/// For a block that is handed to the program: another thread's use of it must happen after this.
void note_allocation(void* block, std::size_t size, std::string_view operation);

/// Counts as a write of the whole block. Anything but null or a live block is a bad access.
void heap_free(void* block, std::string_view operation);

/// For `malloc` and its kin, which may hand a freed address out again; these two may add events. The first
/// returns `fresh`, or else moves it to a block that was given to the second after `heap_free`.
void* maybe_reuse(void* fresh, std::string_view operation, std::size_t alignment = alignof(std::max_align_t));
void offer_for_reuse(void* freed);

/// The size that was requested for a live block. Any other pointer is a bad access.
std::size_t heap_block_size(const void* block, std::string_view operation);

}  // namespace shmcheck::sim
