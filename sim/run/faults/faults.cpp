// Injects faults. A fault is a choice in the graph whose first pick is "no fault". The search never takes
// back a fault that it has chosen, so the limit on their number is a condition on the graph alone.
#include "shmcheck/sim/run/faults/faults.hpp"

#include <cstring>

#include "shmcheck/sim/api/processes.hpp"
#include "shmcheck/sim/base/hash.hpp"
#include "shmcheck/sim/run/core/events.hpp"
#include "shmcheck/sim/run/core/pending_access.hpp"
#include "shmcheck/sim/run/recording/recorder.hpp"

namespace shmcheck::sim {
namespace {

using model::Fault;

constexpr std::uint32_t bit(Fault fault) { return 1U << static_cast<unsigned>(fault); }

void count_site(Fault fault, std::string_view operation, bool fired) {
  Engine& state = engine();
  if (state.symbols == nullptr) return;
  const std::uint64_t key = combine(call_context(), bit(fault));
  auto site = state.fault_sites.find(key);
  if (site == state.fault_sites.end()) {
    site = state.fault_sites
               .emplace(key, model::FaultSite{fault, std::string(operation),
                                              state.symbols->site(stopped_thread())})
               .first;
  }
  ++site->second.reached;
  site->second.fired += fired ? 1 : 0;
}

/// 0 for no fault, or else which of `variants` strikes.
Pick choose_fault(Fault fault, Pick variants, std::string_view operation) {
  if (!fault_enabled(fault)) return 0;
  finish_pending_access();
  Engine& state = engine();
  Thread& self = running();
  const std::uint32_t executed = self.executed;
  const Pick pick = run_fault_choice(fault, variants + 1);
  if (self.executed != executed) count_site(fault, operation, pick != 0);
  if (pick == 0) return 0;
  if (fault != Fault::Restart) ++state.faults_fired;
  state.fired_kinds |= bit(fault);
  return pick;
}

void record_fault(Fault fault, std::string_view detail) {
  if (Recorder* recorder = engine().recorder) recorder->add_fault(fault, detail);
}

/// Whether something else can end the process between two of the running thread's steps.
bool can_be_stopped() { return running().process->fate.is_killable || running().process->is_threaded; }

/// How many events the thread had run when it last outlived a crash point.
ThreadLocal<std::uint32_t> survived_at;

void stop_if_doomed() {
  if (can_be_stopped() && load(running().process->fate.doom) != 0) engine().models.stop_doomed_thread();
}

[[gnu::noinline]] void offer_crash() {
  stop_if_doomed();
  if (std::exchange(running().has_shown_itself, true) && inject(Fault::Crash, "the process is killed"))
    engine().models.crash_process();
  survived_at.get() = running().executed;
}

}  // namespace

bool fault_enabled(Fault fault) { return (engine().enabled_faults & bit(fault)) != 0; }
bool fault_fired() { return engine().fired_kinds != 0; }
bool fault_fired(Fault fault) { return (engine().fired_kinds & bit(fault)) != 0; }

bool inject(Fault fault, std::string_view detail) {
  if (choose_fault(fault, 1, detail) == 0) return false;
  record_fault(fault, detail);
  return true;
}

int inject_error(std::initializer_list<int> errors) {
  const Pick pick = choose_fault(Fault::Errors, static_cast<Pick>(errors.size()), "the call fails");
  if (pick == 0) return 0;
  const int error = errors.begin()[pick - 1];
  if (recording()) record_fault(Fault::Errors, text("the call fails with {}", strerrorname_np(error)));
  return error;
}

bool has_crash_points() { return fault_enabled(Fault::Crash) || can_be_stopped(); }

void crash_point() {
  if (has_crash_points() && !running().is_dying) offer_crash();
}

bool could_have_died_at(Moment moment) {
  return moment.thread == running().id && survived_at.get() <= moment.events && is_recent(moment);
}

// Lets a process die in a wait. Dying at a later read, before its next visible step, would show nothing new.
void crash_point_of_read() {
  if (!fault_enabled(Fault::Crash) || !running().has_shown_itself) return;
  crash_point();
  running().has_shown_itself = false;
}

std::size_t crash_point_of_write(std::span<std::byte> bytes, std::string_view operation) {
  if (running().is_dying) return bytes.size();
  running().is_inside_call = false;
  const bool is_due = std::exchange(running().has_shown_itself, true);
  stop_if_doomed();
  const bool can_tear = bytes.size() > sizeof(std::uint64_t);
  const auto survive = [&] {
    survived_at.get() = running().executed;
    return bytes.size();
  };
  if (!is_due && !can_tear) return survive();
  if (can_tear && fault_enabled(Fault::Crash)) {
    assume("A crash inside one call of memcpy or the like falls in the middle of the bytes that it writes.");
  }
  const Pick pick = choose_fault(Fault::Crash, can_tear ? 2 : 1, "the process is killed");
  if (pick == 0) return survive();
  if (pick == 1) {
    record_fault(Fault::Crash, text("the process is killed before this {}", operation));
    engine().models.crash_process();
  }
  const std::size_t written = survive() / 2;
  record_fault(Fault::Crash, text("the process is killed after {} of the {} bytes of this {}", written,
                                  bytes.size(), operation));
  defer_tear(bytes.subspan(written));
  return written;
}

}  // namespace shmcheck::sim
