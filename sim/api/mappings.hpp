// The memory behind files and shared mappings, and the mappings of the calling process.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "shmcheck/sim/api/cells.hpp"
#include "shmcheck/sim/space/layout.hpp"

namespace shmcheck::sim {

/// The bytes of a file or an anonymous shared mapping. It lives in the arena, and starts as zeros.
struct SharedObject {
  /// What reports call it, such as `segment /jobs`.
  std::string_view label;
  /// A thread's first touch of a page reads this cell; a touch beyond the size raises SIGBUS.
  Cell size;
  /// How many bytes from the start have space reserved. Only used under the `space` fault.
  Cell reserved;
  /// For the engine only: the extent of the `SharedStore` that holds the bytes.
  std::uint32_t extent = model::none;
};

// Addresses, lengths and offsets are whole pages; `protection` is made of PROT_READ and PROT_WRITE.
// `fixed` is null, or the address to use. What the process has mapped there is replaced.
void* map_shared(SharedObject& object, std::uint64_t offset, std::uint64_t length, int protection,
                 void* fixed = nullptr);
void* map_private(std::uint64_t length, int protection, void* fixed = nullptr);

/// For the heap: a mapping of which only the first `size` bytes may be used. It holds zeros or the pattern.
void* map_block(std::uint64_t size, std::uint64_t alignment, bool is_unset);

/// Removes whatever is mapped in the range. It counts as a write for the process's other threads.
void unmap(void* address, std::uint64_t length);

bool is_mapped(const void* address, std::uint64_t length);
/// Whether no byte of the range is mapped. A partly mapped range is neither mapped nor unmapped.
bool is_unmapped(const void* address, std::uint64_t length);
bool can_map_at(const void* address, std::uint64_t length);
void protect(void* address, std::uint64_t length, int protection);

enum class Use : std::uint8_t { Read, Write };

/// The object's bytes, for a call that reaches them without a mapping. Checked as a plain access.
std::span<std::byte> object_bytes(SharedObject& object, std::uint64_t offset, std::uint64_t length, Use use,
                                  std::string_view operation);

/// Gives an object that no thread has touched the bytes that it has always had.
void fill_object(SharedObject& object, std::span<const std::byte> bytes);
/// The bytes as they are now; any beyond them are zeros. Only for when every thread has ended.
std::span<const std::byte> used_bytes(const SharedObject& object);

/// After a truncation: zeroes the lost bytes, as a plain write, and makes later touches read the size again.
void shrink_object(SharedObject& object, std::uint64_t new_size, std::uint64_t old_size);

/// The calling thread has seen this size, so its touches below the size need not read `object.size`.
void note_object_size(SharedObject& object, std::uint64_t size);

}  // namespace shmcheck::sim
