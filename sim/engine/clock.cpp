#include "shmcheck/sim/engine/clock.hpp"

#include "shmcheck/sim/engine/scheduler.hpp"

namespace shmcheck::sim {
namespace {

void advance(Thread& thread, std::uint64_t duration_ns) {
  constexpr std::uint64_t end_of_time_ns = std::uint64_t{1} << 62;
  thread.time_ns = std::min(thread.time_ns + std::min(duration_ns, end_of_time_ns), end_of_time_ns);
}

}  // namespace

std::uint64_t read_clock_ns() {
  constexpr std::uint64_t reading_ns = 1'000;
  constexpr std::uint64_t day_ns = 86'400'000'000'000;
  Thread& self = running();
  // Only a second reading can tell that time has passed.
  if (std::exchange(self.has_read_clock, true)) {
    if (inject(model::Fault::Timeouts, "a day passes while its peers are only slow")) advance(self, day_ns);
    assume(
        "Clocks advance by sleeps, time-outs and a microsecond for each reading; other timings are not "
        "explored.");
  }
  advance(self, self.loops.pass_clock_reading(reading_ns));
  count_plain_access(self);
  return self.time_ns;
}

std::uint64_t current_time_ns() { return running().time_ns; }

void sleep_ns(std::uint64_t duration_ns) {
  constexpr std::uint32_t sleeps_per_stall = 100;
  Thread& self = running();
  advance(self, duration_ns);
  ++engine().effort;
  if (++self.sleeps % sleeps_per_stall == 0) stall();
}

}  // namespace shmcheck::sim
