// What a program can say about a thread: its attributes, name and processors.
#pragma once

#include <pthread.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "shmcheck/sim/load/imports.hpp"

namespace shmcheck::sim {

/// A `pthread_attr_t`, with glibc's defaults.
struct ThreadAttributes {
  std::size_t stack_bytes = std::size_t{8} << 20;
  std::size_t guard_bytes = 4096;
  std::uint8_t detached = 0;
  std::array<std::uint8_t, 39> unused{};
};

static_assert(sizeof(ThreadAttributes) == sizeof(pthread_attr_t));

void add_thread_attribute_imports(Imports& imports);

}  // namespace shmcheck::sim
