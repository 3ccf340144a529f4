// Walks back from the evidence for a bug until the picture is full, then folds what was not reached.
#include "shmcheck/traces/folding.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "shmcheck/traces/wording.hpp"

namespace shmcheck::traces {
namespace {

using model::BugKind;
using model::StepKind;

// Evidence is always shown. Context is added only up to these sizes.
constexpr std::size_t most_steps = 24;
constexpr std::size_t most_lanes = 4;
constexpr std::size_t most_lanes_named_in_note = 4;

/// For each step, whether it is a plain access to a word that several lanes use.
std::vector<bool> plain_communication(const History& history) {
  std::map<std::pair<std::string_view, std::uint64_t>, std::set<std::uint32_t>> users;
  for (const model::Step& step : history.trace().steps) {
    if (step.place) users[{step.place->object, step.place->offset}].insert(step.lane);
  }
  std::vector<bool> result;
  for (const model::Step& step : history.trace().steps) {
    result.push_back(is_plain(step) && step.place &&
                     users[{step.place->object, step.place->offset}].size() > 1);
  }
  return result;
}

/// Whether a step can help to understand the finding, if it comes shortly before.
bool is_context(const History& history, const model::Step& step, bool communicates_plainly) {
  // Only the calls that communicate or synchronise have details.
  if (is_mpi_call(step)) return !step.detail.empty();
  const bool synchronises = is_atomic(step) || step.kind == StepKind::Fence || is_waiting_call(step);
  // A cancellation explains why a thread has left its work half done.
  const bool cancels = step.operation == "cancelled" || step.operation == "pthread_cancel";
  if (step.kind == StepKind::Call && (cancels || step.operation.starts_with("shmcheck_"))) return true;
  const auto& finding = history.trace().finding;
  if (!finding) return synchronises || step.kind == StepKind::Fault;
  switch (finding->kind) {
    case BugKind::DataRace:
    case BugKind::Unsupported: return false;
    case BugKind::NotLinearizable:
    case BugKind::RmaRace:
    case BugKind::MpiUsage: return synchronises;
    case BugKind::Leak: return (is_object_call(step) && !contains(step.operation, "map")) || has_failed(step);
    case BugKind::BadUsage:
    case BugKind::BadAccess: return synchronises || communicates_plainly || is_object_call(step);
    case BugKind::Assertion: return synchronises || communicates_plainly;
    case BugKind::ExitStatus: return synchronises || communicates_plainly || has_failed(step);
    case BugKind::Hang:
      // The condition of a pthread_cond_wait, or the PMI_Barrier that others did enter.
      return synchronises || std::any_of(finding->steps.begin(), finding->steps.end(), [&](StepIndex wait) {
               const std::string& operation = history[wait].operation;
               return (communicates_plainly && contains(operation, "cond")) ||
                      (step.kind == StepKind::Call && step.operation == operation);
             });
  }
  return false;
}

class Selection {
 public:
  Selection(const History& history, const Cause& cause)
      : history_(history), communicates_plainly_(plain_communication(history)) {
    for (const StepIndex step : cause.evidence) show(step);
    const auto& finding = history.trace().finding;
    if (finding) show_epochs_around(finding->steps);
    if (finding && finding->kind == BugKind::NotLinearizable) {
      for (const StepIndex call : finding->steps) show_return_of(call);
    } else if (!finding || finding->kind != BugKind::Assertion) {
      // What any process did to an object matters, whether or not the offender heard of it.
      for (std::uint32_t lane = 0; lane < history.trace().lanes.size(); ++lane) {
        const auto last = history.last_of_lane(lane);
        // An offender that is no evidence only repeats another.
        if (last && (!finding || std::count(finding->steps.begin(), finding->steps.end(), *last) == 0))
          frontier_.insert(*last);
      }
    }
    add_context();
  }

  [[nodiscard]] bool shows(StepIndex step) const { return steps_.contains(step); }
  [[nodiscard]] const std::set<std::uint32_t>& lanes() const { return lanes_; }

 private:
  void show(StepIndex step) {
    steps_.insert(step);
    lanes_.insert(history_[step].lane);
    frontier_.insert(step);
  }

  /// What led to an operation's result lies before its return.
  void show_return_of(StepIndex call) {
    std::optional<StepIndex> step = call;
    while (step && history_[*step].operation != "shmcheck_return") step = history_.next(*step);
    if (step) show(*step);
  }

  void show_epochs_around(const std::vector<StepIndex>& offenders) {
    for (StepIndex index = 0; index < history_.size() && steps_.size() < most_steps; ++index) {
      const model::Step& step = history_[index];
      const auto is_inside = [&](StepIndex offender) {
        return history_[offender].lane == step.lane && index < offender &&
               offender <= step.epoch->end.value_or(offender);
      };
      if (step.epoch && lanes_.contains(step.lane) &&
          std::any_of(offenders.begin(), offenders.end(), is_inside))
        show(index);
    }
  }

  /// Latest first, so that what is cut off is the distant past.
  void add_context() {
    while (!frontier_.empty() && steps_.size() < most_steps) {
      const StepIndex index = *frontier_.rbegin();
      const model::Step& step = history_[index];
      const bool has_room = lanes_.contains(step.lane) || lanes_.size() < most_lanes;
      if (has_room && is_context(history_, step, communicates_plainly_[index])) show(index);
      frontier_.erase(index);
      if (const auto previous = history_.previous(index)) frontier_.insert(*previous);
      if (!shows(index)) continue;
      for (const model::Source& source : history_.writes_seen_by(index)) {
        if (source.step < index) frontier_.insert(source.step);
      }
    }
  }

  const History& history_;
  std::vector<bool> communicates_plainly_;
  std::set<StepIndex> steps_;
  std::set<std::uint32_t> lanes_;
  std::set<StepIndex> frontier_;
};

std::string run_label(const History& history, const Selection& selection, StepIndex first) {
  std::size_t count = 0;
  bool is_set_up = !history.previous(first);
  for (std::optional step = first; step && !selection.shows(*step); step = history.next(*step)) {
    ++count;
    is_set_up = is_set_up && !is_atomic(history[*step]) && !is_waiting_call(history[*step]);
  }
  return counted(count, is_set_up ? "set-up step" : "other step");
}

std::string note_on_dropped_lanes(const model::Trace& trace, const Selection& selection) {
  std::string names;
  std::size_t count = 0;
  for (std::uint32_t lane = 0; lane < trace.lanes.size(); ++lane) {
    if (selection.lanes().contains(lane) || ++count > most_lanes_named_in_note) continue;
    names += (names.empty() ? "not shown: " : ", ") + lane_name(trace, lane);
  }
  if (count > most_lanes_named_in_note)
    names += " and " + std::to_string(count - most_lanes_named_in_note) + " more";
  return names;
}

}  // namespace

Outline fold(const History& history, const Cause& cause) {
  const Selection selection(history, cause);
  Outline outline{.lanes = {selection.lanes().begin(), selection.lanes().end()},
                  .note = note_on_dropped_lanes(history.trace(), selection)};
  std::vector<Row> later_rows;
  for (StepIndex step = 0; step < history.size(); ++step) {
    if (!selection.lanes().contains(history[step].lane)) continue;
    const auto previous = history.previous(step);
    if (selection.shows(step)) {
      later_rows.push_back({step});
    } else if (!previous || selection.shows(*previous)) {
      (previous ? later_rows : outline.rows).push_back({step, run_label(history, selection, step)});
    }
  }
  outline.rows.insert(outline.rows.end(), later_rows.begin(), later_rows.end());
  return outline;
}

}  // namespace shmcheck::traces
