// Applies an accumulate or a compare-and-swap to window memory that this process can address.
#pragma once

#include <cstddef>
#include <cstdint>

#include "shmcheck/impl/window/elements.hpp"
#include "shmcheck/impl/window/layout.hpp"

namespace shmcheck {

struct Update {
  Operator op = Operator::Replace;
  Element element = Element::Byte;
  /// If set, the one element changes only if its bytes are the first ones of `expected`.
  bool compares = false;
  std::uint64_t expected = 0;
};

/// Where an update reads and writes. The cursors move on.
struct Operands {
  Cursor& target;
  Cursor& origin;
  /// Gets the values from before the update; may be null.
  Cursor* result;
};

/// For memory that nobody else accesses meanwhile.
void update_alone(const Update& update, const Operands& operands, std::size_t bytes);

/// Whether the processor can update that element atomically.
bool fits_a_word(std::size_t element_bytes, std::uintptr_t address);

/// Updates, one by one, such elements that lie side by side. `result` may be null.
void update_words(const Update& update, std::span<std::byte> words, const void* origin, void* result);

/// Whether the processor can update every one of these elements atomically.
bool is_lock_free(Element element, std::uintptr_t base, const Layout& layout);

/// Updates atomically each element that allows it. For the others the caller must hold a lock.
void update_shared(const Update& update, const Operands& operands, std::size_t bytes);

}  // namespace shmcheck
