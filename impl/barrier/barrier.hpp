// A reusable barrier for the processes of one host, which reports a dead or late peer instead of hanging.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "shmcheck/impl/barrier/peer_watch.hpp"
#include "shmcheck/impl/base/cache_line.hpp"
#include "shmcheck/impl/base/result.hpp"

namespace shmcheck {

using Deadline = std::optional<std::chrono::steady_clock::time_point>;

enum class WaitMode : std::uint8_t {
  /// `Spin` while the members fit the online processors, otherwise `Sleep`.
  Automatic,
  Spin,
  Sleep,
};

bool should_sleep(WaitMode mode, std::size_t members);

/// Tens of microseconds, since a check costs two system calls and time for each member.
inline constexpr int spins_between_checks = 2048;

inline void pause_processor() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
}

class Barrier {
 public:
  static constexpr std::size_t bytes_needed(std::size_t members) { return (members + 1) * cache_line_bytes; }

  /// `memory` is `bytes_needed` shared bytes that start on a cache line and were zero before any member
  /// used them. Every member passes the same group, in the same order, and the same mode.
  Barrier(std::byte* memory, PeerWatch peers, WaitMode mode);

  /// Returns once every member has entered; what each wrote before is then visible.
  /// An error is final: later calls return it again, and no peer is left waiting for this member.
  Result<void> wait(const Deadline& deadline = std::nullopt);

 private:
  using Word = std::atomic<std::uint32_t>;

  [[nodiscard]] Word& flag(std::size_t member) const;
  [[nodiscard]] Word& abandoned() const;
  [[nodiscard]] bool has_signalled(std::size_t member) const;

  void signal();
  Result<void> await(std::size_t member, const Deadline& deadline);
  [[nodiscard]] bool spin_for(std::size_t member) const;
  Result<bool> sleep_for(std::size_t member) const;
  Result<void> look_for_failure(const Deadline& deadline);
  [[nodiscard]] std::size_t first_missing() const;
  void fail(const Error& error);

  std::byte* memory_;
  PeerWatch peers_;
  bool sleeps_;
  /// Which of a member's two flags this round uses, and the value that means arrival.
  std::uint32_t parity_ = 1;
  std::uint32_t sense_ = 0;
  Result<void> status_;
};

}  // namespace shmcheck
