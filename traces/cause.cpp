// Explains each kind of finding. Every sentence states only what the steps show.
#include "shmcheck/traces/cause.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "shmcheck/traces/obstacles.hpp"
#include "shmcheck/traces/wording.hpp"

namespace shmcheck::traces {
namespace {

using model::BugKind;
using model::StepKind;

constexpr std::size_t most_waits = 6;
/// Of more that share a wait, only the first two are named and shown.
constexpr std::size_t most_waiters_in_full = 6;
constexpr std::size_t most_stale_loads = 3;
constexpr std::size_t most_faults_alike = 4;
constexpr std::size_t most_bystanders = 2;
constexpr std::size_t most_reads_before_failure = 2;

class Explainer {
 public:
  Explainer(const History& history, const model::Finding& finding)
      : history_(history), trace_(history.trace()), finding_(finding) {}

  Cause run() && {
    cause_.headline = headline();
    if (!finding_.notes.empty()) {
      repeat_notes();
    } else if (finding_.kind == BugKind::Hang) {
      name_waiters();
      name_stale_loads(std::vector<bool>(history_.size(), true));
      name_bystanders();
    } else if (finding_.kind == BugKind::Leak) {
      name_offenders();
      explain_leak(history_, cause_);
    } else {
      name_offenders();
      if (contains(finding_.message, "SIGBUS")) explain_size(history_, cause_);
      if (finding_.kind != BugKind::Unsupported) name_stale_loads(history_.past_of(finding_.steps));
      if (finding_.kind == BugKind::Assertion && !stale_ && !finding_.steps.empty())
        name_last_reads(finding_.steps.front());
    }
    if (finding_.kind != BugKind::Leak && finding_.kind != BugKind::Unsupported && finding_.notes.empty())
      explain_two_objects(history_, cause_);
    return std::move(cause_);
  }

 private:
  void say(std::string sentence, std::initializer_list<StepIndex> evidence = {}) {
    if (cause_.sentences.empty() || cause_.sentences.back() != sentence)
      cause_.sentences.push_back(std::move(sentence));
    cause_.evidence.insert(cause_.evidence.end(), evidence);
  }

  [[nodiscard]] std::string who(StepIndex step) const { return lane_name(trace_, history_[step].lane); }

  [[nodiscard]] std::string headline() const {
    std::string message = printable(finding_.message);
    const auto prefixed = [&](const std::string& kind) {
      if (message.empty()) return kind;
      return message.starts_with(kind) ? message : kind + ": " + message;
    };
    switch (finding_.kind) {
      case BugKind::DataRace: return prefixed("data race");
      case BugKind::Assertion: return prefixed("assertion");
      case BugKind::Hang: return prefixed("hang");
      case BugKind::BadAccess: return prefixed("bad access");
      case BugKind::ExitStatus: return prefixed("exit status");
      case BugKind::Leak: return prefixed("leak");
      case BugKind::Unsupported: return prefixed("unsupported");
      case BugKind::RmaRace: return "RMA race on " + with_variable_name(message);
      case BugKind::MpiUsage: return prefixed("wrong use of MPI");
      case BugKind::BadUsage: return prefixed("bad usage");
      case BugKind::NotLinearizable: return prefixed("not linearizable");
    }
    return message;
  }

  [[nodiscard]] std::string with_variable_name(const std::string& place) const {
    for (const StepIndex index : finding_.steps) {
      const std::optional<model::Place>& named = history_[index].place;
      if (named && !named->name.empty()) return fmt::format("{} ({})", place_name(*named), place);
    }
    return place;
  }

  [[nodiscard]] std::string in_epoch(StepIndex step) const {
    const std::string epoch = epoch_of(trace_, history_[step]);
    return epoch.empty() ? "" : ", in its " + epoch;
  }

  void repeat_notes() {
    cause_.evidence = finding_.steps;
    for (const model::Note& note : finding_.notes) {
      say(printable(note.text) +
          (note.step ? at_site(history_[*note.step].site) + in_epoch(*note.step) : ""));
      if (note.step) cause_.evidence.push_back(*note.step);
    }
  }

  void name_offenders() {
    for (const StepIndex index : finding_.steps) {
      if (cause_.sentences.size() == most_waits) break;
      const model::Step& step = history_[index];
      const char* verb = finding_.kind == BugKind::Leak          ? "creates it"
                         : finding_.kind == BugKind::Unsupported ? "is stopped"
                                                                 : "fails";
      // The headline already quotes an assertion.
      const std::string what = finding_.kind == BugKind::Assertion ? "" : ": " + step_text(step);
      say(fmt::format("{} {}{}{}", who(index), verb, at_site(step.site), what), {index});
    }
  }

  /// Lanes that wait for the same thing at the same line share a sentence.
  void name_waiters() {
    std::vector<std::vector<StepIndex>> waits;
    for (const StepIndex index : finding_.steps) {
      const model::Step& step = history_[index];
      const auto same = std::find_if(waits.begin(), waits.end(), [&](const std::vector<StepIndex>& wait) {
        const model::Step& other = history_[wait.front()];
        return other.lane != step.lane && other.site == step.site && other.read == step.read &&
               other.operation == step.operation && (overlap(other, step) || !step.place);
      });
      (same == waits.end() ? waits.emplace_back() : *same).push_back(index);
    }
    for (std::size_t wait = 0; wait < std::min(waits.size(), most_waits); ++wait) name_wait(waits[wait]);
    if (waits.size() > most_waits) say("and " + counted(waits.size() - most_waits, "more wait"));
  }

  void name_wait(const std::vector<StepIndex>& waiters) {
    const StepIndex index = waiters.front();
    const model::Step& step = history_[index];
    const std::size_t named = waiters.size() <= most_waiters_in_full ? waiters.size() : 2;
    std::string subject;
    for (std::size_t waiter = 0; waiter < named; ++waiter) {
      subject += (waiter == 0 ? "" : waiter + 1 == waiters.size() ? " and " : ", ") + who(waiters[waiter]);
      cause_.evidence.push_back(waiters[waiter]);
    }
    if (named < waiters.size()) subject += fmt::format(" and {} more", waiters.size() - named);

    // A call that waits has no result.
    if (finding_.message.starts_with("livelock") && (is_atomic(step) || contains(step.detail, "="))) {
      return say(fmt::format("{} {} this for ever{}: {}", subject, waiters.size() == 1 ? "repeats" : "repeat",
                             at_site(step.site), step_text(step)));
    }
    subject += waiters.size() == 1 ? " waits" : " wait";
    if (is_mpi_call(step)) {
      say(fmt::format("{} for ever in {}{}", subject, printable(step.operation), at_site(step.site)));
    } else if (!is_atomic(step) || !step.place) {
      say(fmt::format("{} for ever{}: {}", subject, at_site(step.site), step_text(step)));
    } else {
      say(fmt::format("{} for ever{} for {} to change{}", subject, at_site(step.site),
                      place_name(*step.place), step.read.empty() ? "" : " from " + printable(step.read)));
    }
    if (step.place) name_obstacles(index, *step.place);
  }

  void name_obstacles(StepIndex wait, const model::Place& place) {
    const model::Step& waiting = history_[wait];
    std::vector<Obstacle> obstacles = obstacles_to(history_, wait);
    if (obstacles.empty() && contains(waiting.operation, "cond_")) {
      say("nothing ever signalled " + place_name(place));
    } else if (obstacles.empty()) {
      const bool is_untouched = waiting.read.empty() || waiting.read == "0";
      say(fmt::format("{} wrote {}{}", is_untouched ? "nothing ever" : "no step of the trace",
                      place_name(place), contains(waiting.operation, "futex") ? " or woke its waiters" : ""));
    }
    if (obstacles.size() > most_waiters_in_full) obstacles.resize(most_waiters_in_full);
    for (const auto& [kind, step] : obstacles) {
      // In the order of `Obstacle::Kind`.
      constexpr std::array phrases{"it has been held since", "the last write to it was",
                                   "it has not been 0 since", "the last call on it was"};
      say(fmt::format("{} {}", phrases.at(static_cast<std::size_t>(kind)), mention(trace_, step)), {step});
    }
  }

  /// The lanes that could have ended a hang, had they not ended themselves. Faults are named anyway.
  void name_bystanders() {
    std::set<std::uint32_t> named;
    for (const StepIndex step : finding_.steps) named.insert(history_[step].lane);
    std::size_t count = 0;
    for (StepIndex step = history_.size(); step-- > 0 && count < most_bystanders;) {
      const model::Step& last = history_[step];
      if (last.kind == StepKind::Fault && !history_.next(step)) named.insert(last.lane);
      if ((!is_atomic(last) && !is_waiting_call(last)) || !named.insert(last.lane).second) continue;
      say(fmt::format("{} has ended, with no atomic access, lock or wake-up after its {}{}", who(step),
                      operation_name(last), last.site.file.empty() ? "" : " (" + short_site(last.site) + ")"),
          {step});
      ++count;
    }
  }

  void name_stale_loads(const std::vector<bool>& candidates) {
    std::vector<std::pair<StepIndex, StepIndex>> stale;
    for (StepIndex load = history_.size(); load-- > 0 && stale.size() < most_stale_loads;) {
      const model::Step& step = history_[load];
      const auto next = history_.next(load);
      const bool polled_again = next && history_[*next].site == step.site && overlap(history_[*next], step);
      if (candidates[load] && step.missed && !polled_again) stale.emplace(stale.begin(), load, *step.missed);
    }
    for (const auto& [load, store] : stale) {
      const std::string& value = history_[load].read;
      say(fmt::format("{} read a stale {}:", mention(trace_, load),
                      value.empty() ? "value" : printable(value)),
          {load});
      say("  it missed " + mention(trace_, store), {store});
    }
    stale_ = !stale.empty();
    const auto is_weak_pair = [&](const std::pair<StepIndex, StepIndex>& pair) {
      return history_[pair.first].order != model::Order::SeqCst ||
             history_[pair.second].order != model::Order::SeqCst;
    };
    if (trace_.job.memory_model != model::MemoryModel::Sc &&
        std::any_of(stale.begin(), stale.end(), is_weak_pair)) {
      say("a store can reach others late, unless both sides use seq_cst or something orders them");
    }
  }

  void name_last_reads(StepIndex failure) {
    std::size_t count = 0;
    for (auto read = history_.previous(failure); read && count < most_reads_before_failure;
         read = history_.previous(*read), ++count) {
      const model::Step& step = history_[*read];
      if (step.site != history_[failure].site || !is_read(step)) return;
      const std::string saw = fmt::format("{} saw {}", mention(trace_, *read),
                                          step.read.empty() ? "a value" : printable(step.read));
      if (const auto writer = history_.writer_seen_by(*read)) {
        say(saw + " from " + mention(trace_, *writer) + in_epoch(*writer), {*read, *writer});
      } else if (!step.read.empty()) {
        say(saw, {*read});
      }
    }
  }

  const History& history_;
  const model::Trace& trace_;
  const model::Finding& finding_;
  Cause cause_;
  bool stale_ = false;
};

/// A polling loop can time out thousands of times, so only the last few of a kind are named.
void name_faults(const History& history, Cause& cause) {
  std::map<std::tuple<std::string_view, std::string_view, std::uint32_t>, std::size_t> alike;
  std::vector<StepIndex> named;
  std::size_t unnamed = 0;
  for (StepIndex index = history.size(); index-- > 0;) {
    const model::Step& step = history[index];
    if (step.kind != StepKind::Fault) continue;
    if (++alike[{step.operation, step.site.file, step.site.line}] > most_faults_alike) {
      ++unnamed;
    } else {
      named.insert(named.begin(), index);
    }
  }
  for (const StepIndex index : named) {
    const model::Step& step = history[index];
    cause.sentences.push_back(fmt::format("fault in {}{}: {}", lane_name(history.trace(), step.lane),
                                          at_site(step.site), step_text(step)));
    cause.evidence.push_back(index);
  }
  if (unnamed > 0) cause.sentences.push_back("and " + counted(unnamed, "earlier fault") + " like these");
}

/// Names the latest allocations that handed an address out again.
void name_reuse(const History& history, Cause& cause) {
  std::size_t named = 0;
  for (StepIndex index = history.size(); index-- > 0 && named < most_faults_alike;) {
    const model::Step& step = history[index];
    if (step.kind != StepKind::Call || !step.detail.ends_with(model::reused_address)) continue;
    cause.sentences.push_back(fmt::format("{} gave {} {}{}", printable(step.operation),
                                          lane_name(history.trace(), step.lane), model::reused_address,
                                          at_site(step.site)));
    cause.evidence.push_back(index);
    ++named;
  }
}

void name_gaps(const History& history, Cause& cause) {
  for (StepIndex index = 0; index < history.size(); ++index) {
    if (history[index].operation == model::gap_operation) cause.evidence.push_back(index);
  }
}

}  // namespace

Cause explain(const History& history) {
  const auto& finding = history.trace().finding;
  if (!finding) return {"an execution without a bug"};
  const bool is_race = finding->kind == BugKind::DataRace && finding->steps.size() == 2;
  Cause cause = is_race ? explain_race(history, finding->steps[0], finding->steps[1])
                        : Explainer(history, *finding).run();
  name_faults(history, cause);
  name_reuse(history, cause);
  name_gaps(history, cause);
  return cause;
}

std::vector<std::string> weaknesses_of(const Cause& cause, StepIndex step) {
  std::vector<std::string> remarks;
  for (const Link& link : cause.weak_links) {
    if (link.weak_writer && link.writer == step) remarks.emplace_back("TOO WEAK: does not release");
    if (link.weak_reader && link.reader == step) remarks.emplace_back("TOO WEAK: does not acquire");
  }
  return remarks;
}

std::string offence_label(BugKind kind) {
  switch (kind) {
    case BugKind::DataRace: return "DATA RACE";
    case BugKind::RmaRace: return "RMA RACE";
    case BugKind::BadUsage:
    case BugKind::MpiUsage: return "WRONG USE";
    case BugKind::NotLinearizable: return "FITS NOWHERE";
    case BugKind::Hang: return "WAITS FOR EVER";
    case BugKind::Leak: return "NEVER REMOVED";
    case BugKind::Unsupported: return "NOT MODELLED";
    default: return "FAILS HERE";
  }
}

}  // namespace shmcheck::traces
