// Virtual time: readings of each host's clock, and sleeps. See docs/time.md.
#include "shmcheck/sim/api/clock.hpp"

#include "shmcheck/sim/run/core/events.hpp"
#include "shmcheck/sim/run/core/lag.hpp"
#include "shmcheck/sim/run/core/scheduler.hpp"

namespace shmcheck::sim {
namespace {

struct Clocks {
  std::array<Cell*, model::max_ranks> of_host{};
};
ExecutionLocal<Clocks> clocks;

std::uint64_t later_by(std::uint64_t time_ns, std::uint64_t duration_ns) {
  return std::min(time_ns + std::min(duration_ns, end_of_time_ns), end_of_time_ns);
}

/// How long a reading takes. It grows while a thread spins on the clock, so that any deadline is reached.
std::uint64_t reading_ns(Thread& self) {
  constexpr std::uint64_t shortest_ns = 1'000;
  constexpr std::uint64_t readings_to_speed_up = 4096;
  const std::uint64_t place = std::uint64_t{1} << (self.loops.history().context() >> 58);
  if ((std::exchange(self.reading_places, self.reading_places | place) & place) == 0) self.spun_ns = 0;
  const std::uint64_t duration_ns = shortest_ns + self.spun_ns / readings_to_speed_up;
  self.spun_ns = later_by(self.spun_ns, duration_ns);
  return duration_ns;
}

}  // namespace

std::uint64_t read_clock_ns() {
  constexpr std::uint64_t day_ns = 86'400'000'000'000;
  begin_clock_reading();
  Thread& self = running();
  // Only a second reading can tell that time has passed.
  if (self.reading_places != 0) {
    if (inject(model::Fault::Timeouts, "a day passes while its peers are only slow"))
      self.time_ns = later_by(self.time_ns, day_ns);
    assume(
        "Clocks advance by sleeps, time-outs and about a microsecond for each reading; other timings are not "
        "explored.");
  }
  Cell*& clock = clocks.get().of_host[this_node()];
  if (clock == nullptr) clock = &make<Cell>();
  const std::uint64_t duration_ns = reading_ns(self);
  const std::uint64_t known_ns = self.time_ns;
  const auto advanced = [&](Value latest) {
    return later_by(std::max(static_cast<std::uint64_t>(latest), known_ns), duration_ns);
  };
  self.time_ns =
      advanced(update_clock(*clock, [&](Value latest) { return std::optional<Value>(advanced(latest)); }));
  describe("= {:.6f} s", static_cast<double>(self.time_ns) / 1e9);
  return self.time_ns;
}

std::uint64_t current_time_ns() { return running().time_ns; }

void sleep_until_ns(std::uint64_t slept_ns) {
  Thread& self = running();
  if (slept_ns <= self.slept_ns) return;
  self.slept_ns = std::min(slept_ns, end_of_time_ns);
  self.spun_ns = 0;
  engine().has_slept = true;
}

void sleep_ns(std::uint64_t duration_ns) {
  constexpr std::uint32_t sleeps_per_stall = 100;
  Thread& self = running();
  const std::uint64_t end_ns = later_by(self.slept_ns, duration_ns);
  if (duration_ns != 0 && !fault_enabled(model::Fault::Timeouts))
    assume("A thread that could run is not passed by more than a second of another's sleeps.");
  // Offer the fault only when a sleep crosses a whole second: no peer can lag too far before the first.
  if (end_ns / longest_lag_ns != self.slept_ns / longest_lag_ns && !self.outruns_peers)
    self.outruns_peers =
        inject(model::Fault::Timeouts, "its peers stall for however long it sleeps from now on");
  self.time_ns = later_by(self.time_ns, duration_ns);
  if (duration_ns != 0) {
    self.spun_ns = 0;
    self.is_scheduled = self.is_inside_call = false;
    if (!self.outruns_peers) sleep_until_ns(end_ns);
  }
  engine().burst = 0;
  ++engine().effort;
  if (++self.sleeps % sleeps_per_stall == 0) stall();
}

void let_peers_catch_up() {
  if (running().slept_ns > longest_lag_ns) stall();
}

}  // namespace shmcheck::sim
