// The locks of a window's members, in the memory of their team. Taking one needs no help from its target.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "shmcheck/impl/window/signal.hpp"
#include "shmcheck/impl/window/team.hpp"

namespace shmcheck {

enum class LockKind : std::uint8_t { Shared, Exclusive };

class Locks {
 public:
  static constexpr std::size_t bytes_needed(std::size_t members) { return members * row_bytes(members); }

  /// `memory` is `bytes_needed` shared bytes that start on a cache line and are zero at first.
  Locks(const Team& team, std::byte* memory) : team_(team), memory_(memory) {}

  /// Requests are granted in their order, shared ones that follow each other together.
  Result<void> acquire(std::string_view call, LockKind kind, int target) const;
  void release(LockKind kind, int target) const;

  /// A second lock, for the length of one accumulate on elements that have no atomic instruction.
  Result<void> guard(std::string_view call, int target) const;
  void unguard(int target) const;

 private:
  struct alignas(cache_line_bytes) Turns {
    /// Exclusive requests that have been made, and that have been released.
    Signal requested;
    Signal released;
    Signal guard;
  };

  /// A member's `Turns`, and then its `place` at each target.
  static constexpr std::size_t row_bytes(std::size_t members) {
    return sizeof(Turns) + round_up_to_cache_line(members * sizeof(Signal));
  }
  [[nodiscard]] Turns& turns(int target) const;
  [[nodiscard]] Signal& place(int reader, int target) const;
  [[nodiscard]] bool has_reader_before(std::uint64_t ticket, int target) const;
  void wake() const;

  const Team& team_;
  std::byte* memory_;
};

}  // namespace shmcheck
