// What every scenario uses. A scenario reads its workload from its arguments, and asserts that the
// runtime does what the reference model says. Nothing here allocates, since `malloc` may be made to fail.
#pragma once

#undef NDEBUG
#include <shmcheck.h>

#include <cassert>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <optional>
#include <span>
#include <string_view>

#include "shmcheck/impl/base/parse.hpp"
#include "shmcheck/impl/base/result.hpp"

namespace scenario {

/// Marks an interesting state, for `Property::must_reach`.
inline void reach(const char* state) {
  shmcheck_reached(state);
#ifndef SHMCHECK_SIMULATED
  // Real processes have no report.
  std::fprintf(stderr, "reached: %s\n", state);
#endif
}

/// Every sleep of the runtime is timed, so a lost wake only costs time. With `SHMCHECK_PROMPT` set, a rank
/// fails if it has lived as long as one such sleep. That is for the simulator, where only waiting takes time.
class Promptness {
 public:
  Promptness() noexcept {
    if (std::getenv("SHMCHECK_PROMPT") != nullptr) start_ms_ = now_ms();
  }
  Promptness(const Promptness&) = delete;
  ~Promptness() {
    constexpr long half_a_sleep_ms = 50;
    assert(!start_ms_ || now_ms() - *start_ms_ < half_a_sleep_ms);
  }

 private:
  static long now_ms() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
  }

  std::optional<long> start_ms_;
};

inline const Promptness promptness;

/// Removes the first of the numbers in `text`, such as `3,0,16`, and returns it.
inline std::size_t take_number(std::string_view& text) {
  const std::optional<std::size_t> number =
      shmcheck::parse_number<std::size_t>(shmcheck::take_field(text, ','));
  assert(number);
  return *number;
}

using Arguments = std::span<char*>;

/// For `main`: a workload that failed says why.
inline int exit_status(const shmcheck::Result<void>& result) {
  if (!result) std::fprintf(stderr, "%s\n", result.error().message().c_str());
  return result ? 0 : 1;
}

}  // namespace scenario
