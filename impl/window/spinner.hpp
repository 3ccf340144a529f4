// What a rank does for a short while before it rests, since most waits are short.
#pragma once

#include <sched.h>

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

  /// For a call that never waits, but with which a program may poll. Now and then it lets the others run.
  void count_poll() {
    if (yields_ && ++polls_ % polls_between_yields == 0) sched_yield();
  }

  /// True if it has seen the condition hold.
  bool spin_until(Callback<bool()> condition);

 private:
  static constexpr std::uint32_t polls_between_yields = 128;

  bool yield_until(Callback<bool()> condition);

  std::uint32_t warm_up_;
  std::uint32_t steps_left_;
  std::uint32_t polls_ = 0;
  bool yields_;
  bool was_in_vain_ = false;
};

}  // namespace shmcheck
