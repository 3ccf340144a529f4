#include "shmcheck/model/records/tidy_trace.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "shmcheck/model/records/none.hpp"

namespace shmcheck::model {
namespace {

bool repeats(const Step& step, const Step& earlier) {
  return step.kind == StepKind::Load && earlier.kind == StepKind::Load && step.site == earlier.site &&
         step.place == earlier.place && step.read == earlier.read && step.sources == earlier.sources &&
         step.writers == earlier.writers && step.missed == earlier.missed && step.order == earlier.order;
}

/// Keeps the steps that stand for themselves. What referred to another refers to its stand-in.
void replace_steps(Trace& trace, const std::vector<std::uint32_t>& stand_ins) {
  std::vector<Step> kept;
  std::vector<std::uint32_t> new_index;
  for (std::uint32_t index = 0; index < stand_ins.size(); ++index) {
    new_index.push_back(static_cast<std::uint32_t>(kept.size()));
    if (stand_ins[index] == index) kept.push_back(std::move(trace.steps[index]));
  }
  trace.steps = std::move(kept);
  const auto renumber = [&](std::uint32_t& step) { step = new_index[stand_ins[step]]; };
  for (Step& step : trace.steps) {
    for (Source& source : step.sources) renumber(source.step);
    if (step.missed) renumber(*step.missed);
    if (step.epoch && step.epoch->end) renumber(*step.epoch->end);
    if (step.in_epoch) renumber(*step.in_epoch);
    if (step.writers) std::ranges::for_each(*step.writers, renumber);
  }
  if (!trace.finding) return;
  std::vector<std::uint32_t>& cited = trace.finding->steps;
  std::ranges::for_each(cited, renumber);
  cited.erase(std::unique(cited.begin(), cited.end()), cited.end());
  for (Note& note : trace.finding->notes) {
    if (note.step) renumber(*note.step);
  }
  for (Interval& interval : trace.finding->intervals) renumber(interval.step);
}

void merge_turns(Trace& trace) {
  std::vector<std::uint32_t> stand_ins;
  std::vector<std::uint32_t> last_of_lane(trace.lanes.size(), none);
  for (Step& step : trace.steps) {
    for (Source& source : step.sources) {
      if (source.step < stand_ins.size()) source.step = stand_ins[source.step];
    }
    std::uint32_t& last = last_of_lane[step.lane];
    if (last != none && repeats(step, trace.steps[last])) {
      trace.steps[last].turns += step.turns;
    } else {
      last = static_cast<std::uint32_t>(stand_ins.size());
    }
    stand_ins.push_back(last);
  }
  replace_steps(trace, stand_ins);
}

bool is_failure(const Step& step) { return step.kind == StepKind::Fault || step.kind == StepKind::Failure; }

/// A race with the MPI library itself can only be understood from its steps.
bool unfold_race(Trace& trace, std::span<const std::uint32_t> callers) {
  if (!trace.finding || trace.finding->kind != BugKind::DataRace) return false;
  const std::vector<std::uint32_t>& cited = trace.finding->steps;
  const auto inner = std::ranges::count_if(cited, [&](std::uint32_t step) { return callers[step] != none; });
  for (const std::uint32_t step : cited) {
    if (inner == 1 && callers[step] != none) trace.steps[step].site = trace.steps[callers[step]].site;
  }
  return inner != 0;
}

void fold_calls(Trace& trace, std::span<const std::uint32_t> callers) {
  if (unfold_race(trace, callers)) return;
  std::vector<std::uint32_t> stand_ins(trace.steps.size());
  for (std::uint32_t index = 0; index < stand_ins.size(); ++index) {
    std::uint32_t call = index;
    while (callers[call] != none) call = callers[call];
    Step& step = trace.steps[index];
    // The library's waits time out so that it can look for dead peers.
    const bool is_kept = is_failure(step) && step.detail != quiet_time_out;
    if (is_kept) step.site = trace.steps[call].site;
    stand_ins[index] = is_kept ? index : call;
  }
  replace_steps(trace, stand_ins);
}

void share_names(Trace& trace) {
  const auto key = [](const Place& place) { return std::tuple(place.object, place.offset, place.size); };
  std::map<decltype(key(Place())), std::string> names;
  for (const Step& step : trace.steps) {
    if (step.place && !step.place->name.empty()) names.try_emplace(key(*step.place), step.place->name);
  }
  for (Step& step : trace.steps) {
    // The same bytes of a stack hold one variable after another.
    if (step.place && step.place->name.empty() && !step.place->object.starts_with("stack")) {
      step.place->name = names[key(*step.place)];
    }
  }
}

/// Some writes are not recorded, such as a thread's to memory that only it can reach so far. A value that
/// differs shows that one came in between.
void tidy_writers(Trace& trace) {
  for (std::uint32_t index = 0; index < trace.steps.size(); ++index) {
    Step& step = trace.steps[index];
    const bool reads = step.kind == StepKind::Load || step.kind == StepKind::Update;
    const bool is_transfer = step.in_epoch.has_value();
    if (!is_transfer && step.kind != StepKind::PlainRead && (!reads || !step.sources.empty()))
      step.writers.reset();
    if (!step.writers) continue;
    std::vector<std::uint32_t>& writers = *step.writers;
    std::erase_if(writers, [&](std::uint32_t writer) {
      return writer == index || has_other_value(trace.steps[writer], step);
    });
    writers.erase(std::unique(writers.begin(), writers.end()), writers.end());
  }
}

/// A race ends the execution before its later access is made, so memory holds the old value.
void drop_stopped_value(Trace& trace) {
  const auto& finding = trace.finding;
  if (!finding || finding->steps.size() != 2) return;
  if (finding->kind != BugKind::DataRace && finding->kind != BugKind::RmaRace) return;
  const std::uint32_t later = finding->steps.back();
  if (later + 1 == trace.steps.size() && trace.steps[later].kind == StepKind::PlainWrite)
    trace.steps[later].written.clear();
  // Nor need an operation that it races with have written yet.
  if (finding->kind == BugKind::RmaRace) trace.steps[later].writers.reset();
}

}  // namespace

bool has_other_value(const Step& write, const Step& read) {
  return write.place && read.place && write.place->offset == read.place->offset &&
         write.place->size == read.place->size && !write.written.empty() && !read.read.empty() &&
         write.written != read.read;
}

void tidy(Trace& trace, std::span<const std::uint32_t> callers) {
  fold_calls(trace, callers);
  merge_turns(trace);
  share_names(trace);
  tidy_writers(trace);
  drop_stopped_value(trace);
}

}  // namespace shmcheck::model
