// Operations on the graph's vector clocks, whose width is a multiple of `lane_count`.
#pragma once

#include <cstddef>
#include <cstdint>

namespace shmcheck::model {

/// Vector clocks are processed in whole SIMD registers, with one thread in each lane.
inline constexpr std::uint32_t lane_count = 4;
using Lanes [[gnu::vector_size(4 * lane_count), gnu::may_alias]] = std::uint32_t;

inline Lanes& lanes(std::uint32_t* clock) { return *reinterpret_cast<Lanes*>(clock); }
inline Lanes joined(Lanes one, Lanes other) { return one > other ? one : other; }

/// Calls `visit` with the first thread of each register; `width` must not be 0. The `asm` keeps the compiler
/// from turning the loop into a call of `memcpy`, which does not pay for such short clocks.
template <class Visitor>
void for_each_register(std::size_t width, Visitor visit) {
  std::size_t thread = 0;
  do {
    visit(thread);
    asm("" : "+r"(thread));
  } while ((thread += lane_count) < width);
}

inline void copy_clock(std::uint32_t* into, std::uint32_t* from, std::size_t width) {
  for_each_register(width, [=](std::size_t at) { lanes(into + at) = lanes(from + at); });
}

inline void join_clock(std::uint32_t* into, std::uint32_t* from, std::size_t width) {
  for_each_register(width,
                    [=](std::size_t at) { lanes(into + at) = joined(lanes(into + at), lanes(from + at)); });
}

}  // namespace shmcheck::model
