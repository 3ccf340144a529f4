// What a rank does for a short while before it rests, since most waits are short.
#pragma once

#include <cstdint>

#include "shmcheck/impl/base/callback.hpp"

namespace shmcheck {

class Spinner {
 public:
  /// It begins after `warm_up` steps, and `yields` if the awaited rank may need this processor.
  Spinner(std::uint32_t warm_up, bool yields) : warm_up_(warm_up), steps_left_(warm_up), yields_(yields) {}

  /// A message or a synchronisation.
  void count_step() {
    if (steps_left_ != 0) --steps_left_;
  }
  [[nodiscard]] bool is_on() const { return steps_left_ == 0; }

  /// True if it has seen the condition hold.
  bool spin_until(Callback<bool()> condition);

 private:
  bool yield_until(Callback<bool()> condition);

  std::uint32_t warm_up_;
  std::uint32_t steps_left_;
  bool yields_;
  bool was_in_vain_ = false;
};

}  // namespace shmcheck
