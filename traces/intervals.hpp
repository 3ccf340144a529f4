// The intervals of a history that is not linearizable, as the text and the picture show them.
#pragma once

#include <string>
#include <vector>

#include "shmcheck/traces/history.hpp"

namespace shmcheck::traces {

struct Bar {
  /// The step of its call.
  StepIndex step = 0;
  /// Printable.
  std::string text;
  /// Places among the ends of all bars, from 0.
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  /// A killed operation's bar reaches the last place.
  bool has_returned = true;
};

/// Of a long history, only those around the operation that fits nowhere. In the order of their calls.
std::vector<Bar> bars_of(const History& history);

/// One line for each bar, with time running to the right.
std::vector<std::string> interval_chart(const History& history);

}  // namespace shmcheck::traces
