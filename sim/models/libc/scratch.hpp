// Working space for a model: on the stack if it is small, or else in the arena. It owns nothing.
#pragma once

#include <array>
#include <cstddef>

#include "shmcheck/sim/api/locals.hpp"

namespace shmcheck::sim::libc {

class Scratch {
 public:
  static constexpr std::size_t small_bytes = 512;

  /// Room for `count` objects. It may take the place of what an earlier call returned.
  template <class T = char>
  T* reserve(std::size_t count) {
    const std::size_t bytes = count * sizeof(T);
    return static_cast<T*>(bytes <= small_bytes ? small_.data() : arena()->allocate(bytes, alignof(T)));
  }

 private:
  alignas(std::max_align_t) std::array<char, small_bytes> small_;
};

}  // namespace shmcheck::sim::libc
