// Remembers with which values a waiting loop only came round again, so that they need not be tried twice.
//
// That holds for a turn of one atomic read that touches nothing else but the thread's own stack: what it does
// then follows from the registers, the stack and the value. It takes a program whose every access is seen.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "shmcheck/sim/api/cells.hpp"
#include "shmcheck/sim/base/hash.hpp"

namespace shmcheck::sim {

/// A hash of a thread's call, registers and stack; 0 if there is none.
using StateKey = std::uint64_t;

struct Thread;

/// Whether the search may drop a failed turn whose last read is `read`. The execution in which that read sees
/// a later write has the same accesses up to there, but one after it could race with what others do next.
bool may_skip_accesses_after(const Thread& thread, const Event& read);

class FailedTurns {
 public:
  void add(StateKey state, Value value);

  bool contains(StateKey state, Value value) const {
    const std::uint64_t key = key_of(state, value);
    return keys_[key % keys_.size()] == key;
  }

 private:
  static std::uint64_t key_of(StateKey state, Value value) {
    return scramble(state + fold(value) * golden_gamma);
  }

  /// A newer one takes the place of an older one.
  std::array<std::uint64_t, 1 << 13> keys_{};
  /// Finding out takes time, so it waits for the first such turn.
  std::optional<bool> sees_everything_;
};

}  // namespace shmcheck::sim
