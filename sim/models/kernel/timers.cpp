#include "shmcheck/sim/models/kernel/timers.hpp"

#include <algorithm>
#include <map>

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/clock.hpp"
#include "shmcheck/sim/api/processes.hpp"
#include "shmcheck/sim/models/kernel/clocks.hpp"

namespace shmcheck::sim {
namespace {

/// `Expiring` makes an expiry one step: whoever finds it waits.
enum class Phase : std::uint8_t { Armed, Expiring, Over };

constexpr Phase phase_of(Value state) { return static_cast<Phase>(state & 3); }
constexpr std::uint64_t expiries_in(Value state) { return static_cast<std::uint64_t>(state >> 2); }
constexpr Value arming_state(std::uint64_t expiries, Phase phase) {
  return Value{expiries} << 2 | static_cast<Value>(phase);
}

struct Arming {
  std::uint64_t expiry_ns(std::uint64_t earlier) const {
    return static_cast<std::uint64_t>(
        std::min<Value>(first_ns + Value{earlier} * interval_ns, end_of_time_ns));
  }

  Timer& timer;
  std::uint64_t first_ns;
  std::uint64_t interval_ns;
  Cell state;
  Cell disarmed;
};

struct Armings {
  std::pmr::map<ThreadId, Arming*> by_thread{arena()};
};

}  // namespace

struct KnownArmings {
  Arming* arming;
  const KnownArmings* earlier;
};

namespace {

ExecutionLocal<Armings> all_armings;
ThreadLocal<const KnownArmings*> own_armings;

constexpr Patience in_one_step{.on_signal = OnSignal::Ignores};

Arming* arming_in(Value value) {
  return value == 0 ? nullptr : all_armings.get().by_thread.at(static_cast<ThreadId>(value - 1));
}

const KnownArmings* without_arming(const KnownArmings* list, const Arming& arming) {
  if (list == nullptr) return nullptr;
  return list->arming == &arming ? list->earlier
                                 : &make<KnownArmings>(list->arming, without_arming(list->earlier, arming));
}

/// Returns the state that it had. Only an `Armed` one changes.
Value leave_armed(Arming& arming, Phase next) {
  return update(arming.state, Order::Relaxed, [&](Value old) {
    return phase_of(old) == Phase::Armed ? std::optional(arming_state(expiries_in(old), next)) : std::nullopt;
  });
}

[[noreturn]] void run_arming(void* argument) {
  Arming& arming = *static_cast<Arming*>(argument);
  const auto is_off = [&] { return load(arming.disarmed) != 0 || arming.timer.is_abandoned(); };
  for (std::uint64_t expiries = 0; expiries == 0 || arming.interval_ns != 0; ++expiries) {
    begin_call("timer", Visibility::Observes, {expiries});
    describe("(waits)");
    const bool is_due = await(is_off, {.deadline_ns = arming.expiry_ns(expiries)}) == WaitEnd::TimedOut;
    if (phase_of(leave_armed(arming, is_due ? Phase::Expiring : Phase::Over)) != Phase::Armed || !is_due)
      break;
    describe("(expires)");
    arming.timer.expire();
    store(arming.state, arming_state(expiries + 1, arming.interval_ns == 0 ? Phase::Over : Phase::Armed));
  }
  end_thread();
}

itimerspec setting_of(const Arming& arming, Value state) {
  if (phase_of(state) == Phase::Over) return {};
  const std::uint64_t now_ns = current_time_ns();
  return {to_timespec(arming.interval_ns),
          to_timespec(std::max(arming.expiry_ns(expiries_in(state)), now_ns + 1) - now_ns)};
}

itimerspec disarm(Arming* arming) {
  if (arming == nullptr) return {};
  Value state = 0;
  await([&] { return phase_of(state = leave_armed(*arming, Phase::Over)) != Phase::Expiring; }, in_one_step);
  if (phase_of(state) == Phase::Armed) store(arming->disarmed, 1);
  own_armings.get() = without_arming(own_armings.get(), *arming);
  return setting_of(*arming, state);
}

}  // namespace

itimerspec Timer::set(const itimerspec& setting, std::optional<clockid_t> absolute_on) {
  const auto replace = [&](Value next) {
    return disarm(arming_in(update(arming_, Order::Relaxed, [&](Value old) {
      return old == next ? std::nullopt : std::optional(next);
    })));
  };
  const itimerspec old = replace(0);
  const bool is_armed = duration_ns(setting.it_value) != 0;
  reset(is_armed);
  if (!is_armed) return old;
  const std::uint64_t first_ns = absolute_on ? deadline_ns(*absolute_on, setting.it_value)
                                             : current_time_ns() + duration_ns(setting.it_value);
  auto& arming = make<Arming>(*this, first_ns, duration_ns(setting.it_interval));
  const ThreadId thread = spawn_kernel_thread(run_arming, &arming);
  all_armings.get().by_thread[thread] = &arming;
  own_armings.get() = &make<KnownArmings>(&arming, own_armings.get());
  // Another thread may have armed the timer in the meantime.
  replace(thread + 1);
  return old;
}

itimerspec Timer::get() {
  Arming* const arming = arming_in(load(arming_));
  if (arming == nullptr) return {};
  Value state = 0;
  await([&] { return phase_of(state = load(arming->state)) != Phase::Expiring; }, in_one_step);
  return setting_of(*arming, state);
}

const KnownArmings* known_armings() { return own_armings.get(); }
void set_known_armings(const KnownArmings* armings) { own_armings.get() = armings; }

std::optional<WaitEnd> await_expiry_until(std::uint64_t time_ns, const Patience& patience) {
  Arming* earliest = nullptr;
  std::uint64_t expiries = 0;
  for (const KnownArmings* known = own_armings.get(); known != nullptr; known = known->earlier) {
    Arming& arming = *known->arming;
    if (arming.first_ns > time_ns || !arming.timer.concerns_caller()) continue;
    const Value state = load(arming.state);
    if (phase_of(state) == Phase::Over) {
      own_armings.get() = without_arming(own_armings.get(), arming);
    } else if (arming.expiry_ns(expiries_in(state)) <= time_ns) {
      earliest = &arming;
      expiries = expiries_in(state);
      time_ns = arming.expiry_ns(expiries);
    }
  }
  if (earliest == nullptr) return std::nullopt;
  const auto has_expired = [&] {
    const Value state = load(earliest->state);
    return phase_of(state) == Phase::Over || expiries_in(state) > expiries;
  };
  return await(has_expired, patience);
}

}  // namespace shmcheck::sim
