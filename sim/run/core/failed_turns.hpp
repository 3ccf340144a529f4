// Remembers the values on which a turn of a waiting loop failed, so that the turn is not run on them again.
//
// This covers turns of one atomic read that otherwise touch only the thread's own stack. Their outcome
// follows from the registers, the stack and the value. Every access of the program must be instrumented.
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

/// Whether the search may drop a failed turn whose last read is `read`: not if a later plain access can race.
bool may_skip_accesses_after(const Thread& thread, const Event& read);

/// Whether the running thread's load of `word` would, on this value, begin such a turn that fails. It is
/// found out by a trial, which is quicker than a run and needs no earlier one.
bool would_fail_turn(const Target& word, Value value);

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

  /// A direct-mapped cache: a new key evicts an older one.
  std::array<std::uint64_t, 1 << 13> keys_{};
  /// Whether the programs are wholly instrumented. That is slow to find out, so the first `add` does it.
  std::optional<bool> sees_everything_;
};

}  // namespace shmcheck::sim
