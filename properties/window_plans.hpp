// Generates RMA programs for scenarios/windows.cpp, with the errors and values that the models expect.
#pragma once

#include <cstdint>
#include <optional>

#include "shmcheck/properties/run.hpp"
#include "shmcheck/properties/scenarios/window_plan.hpp"

namespace shmcheck::properties {

/// How the ranks synchronise in one phase of a program.
enum class Protocol : std::uint8_t { Fence, PostAndStart, Lock, LockAll };

struct WindowPlanOptions {
  std::uint32_t ranks = 2;
  /// Any, unless it is given.
  std::optional<Protocol> protocol;
  /// Adds calls that must fail and change nothing.
  bool has_wrong_calls = false;
  /// Lets a rank post for its next round while a peer still waits for the posts of this one.
  bool has_early_posts = true;
};

/// A program without races. Sets the ranks, the arguments and the seed.
RunOptions any_window_plan(const WindowPlanOptions& options);

}  // namespace shmcheck::properties
