// Finds the freed blocks whose return a program could notice. memory/address_reuse.cpp has the rule.
#pragma once

#include <algorithm>
#include <cstdint>

#include "shmcheck/sim/run/core/engine.hpp"

namespace shmcheck::sim {

/// glibc's `malloc` hands a freed block out for any size of the same class.
constexpr std::uint64_t size_class(std::uint64_t size) {
  return std::max<std::uint64_t>(layout::round_up(size + 8, 16), 32);
}

/// The highest bits of a pointer may be a tag.
constexpr std::uint64_t without_tag(std::uint64_t value) { return value << 16 >> 16; }
constexpr bool may_be_heap_pointer(std::uint64_t value) {
  return layout::heap.holds(layout::offset_of(value)) && layout::is_in_a_slot(without_tag(value));
}

void note_heap_pointer(std::uint64_t address, bool is_from_stack);

/// The running thread has read these 8 bytes, or compares memory with them. `source` is where a plain read
/// found them.
inline void note_value_read(std::uint64_t value, const void* source = nullptr) {
  if (!may_be_heap_pointer(value)) return;
  const Thread& self = running();
  const bool is_from_stack = self.is_on_stack(layout::address(source));
  if (self.noted_at == self.executed && self.noted_blocks[is_from_stack ? 1 : 0].contains(without_tag(value)))
    return;
  if (self.has_read_heap_pointer || !is_from_stack) note_heap_pointer(without_tag(value), is_from_stack);
}

/// At the end of a run: completes `Lessons::reusable_frees` and `noticed_frees`.
void judge_frees();

}  // namespace shmcheck::sim
