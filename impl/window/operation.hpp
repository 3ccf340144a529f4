// A one-sided operation whose arguments have been checked.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "shmcheck/impl/window/layout.hpp"
#include "shmcheck/impl/window/update.hpp"

namespace shmcheck {

struct Operation {
  int member = 0;
  /// Where `layout` starts, in the process that will access it.
  std::uintptr_t address = 0;
  Layout layout;
  /// Empty for a put or a get.
  std::optional<Update> update;
  Source origin;
  Sink result;
  /// How many of the target's bytes are written from `origin`, and how many are read into `result`.
  std::size_t written_bytes = 0;
  std::size_t fetched_bytes = 0;
  /// Under a lock, so its origin must learn when it has been carried out.
  bool is_passive = false;
};

}  // namespace shmcheck
