// Operations on the graph's vector clocks, whose width is a multiple of `lane_count`.
#pragma once

#include <cstdint>

namespace shmcheck::model {

/// Clocks are worked on in whole vector registers.
inline constexpr std::uint32_t lane_count = 4;
using Lanes [[gnu::vector_size(4 * lane_count), gnu::may_alias]] = std::uint32_t;

inline Lanes& lanes(std::uint32_t* clock) { return *reinterpret_cast<Lanes*>(clock); }

/// Clocks are too short for a call of `memcpy` to pay, which the compiler would make of a plain loop.
template <class Combine>
void combine_clocks(std::uint32_t* into, std::uint32_t* from, std::uint32_t width, Combine combine) {
  for (std::uint32_t thread = 0; thread < width; thread += lane_count) {
    lanes(into + thread) = combine(lanes(into + thread), lanes(from + thread));
    asm("" : "+r"(thread));
  }
}

inline void copy_clock(std::uint32_t* into, std::uint32_t* from, std::uint32_t width) {
  combine_clocks(into, from, width, [](Lanes /*old*/, Lanes other) { return other; });
}

inline void clear_clock(std::uint32_t* clock, std::uint32_t width) {
  combine_clocks(clock, clock, width, [](Lanes /*old*/, Lanes /*other*/) { return Lanes{}; });
}

inline void join_clock(std::uint32_t* into, std::uint32_t* from, std::uint32_t width) {
  combine_clocks(into, from, width, [](Lanes old, Lanes other) { return old > other ? old : other; });
}

}  // namespace shmcheck::model
