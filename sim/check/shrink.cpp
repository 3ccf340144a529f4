#include "shmcheck/sim/check/shrink.hpp"

#include <algorithm>

#include "shmcheck/sim/check/suppressed.hpp"
#include "shmcheck/sim/run/scripted.hpp"
#include "shmcheck/sim/search/sampler.hpp"

namespace shmcheck::sim {
namespace {

using model::Choice;
using model::Script;

/// A maximal sequence of consecutive choices by one thread.
struct Run {
  std::ptrdiff_t begin;
  std::ptrdiff_t end;
  std::uint32_t thread;
};

std::vector<Run> runs_of(const Script& script) {
  std::vector<Run> runs;
  for (std::ptrdiff_t index = 0; index < std::ssize(script); ++index) {
    if (runs.empty() || runs.back().thread != script[index].thread)
      runs.push_back({index, index, script[index].thread});
    ++runs.back().end;
  }
  return runs;
}

std::size_t cost_of(const Script& script) {
  const auto surprises = std::ranges::count_if(script, [](const Choice& choice) { return choice.pick != 0; });
  return script.size() + 2 * runs_of(script).size() + 3 * surprises;
}

class Shrinker {
 public:
  Shrinker(Simulator& simulator, const model::Job& job, const Script& failing, const model::Finding& finding,
           const std::atomic<bool>* stop, model::Symbols& symbols)
      : simulator_(simulator),
        job_(job),
        finding_(finding),
        stop_(stop),
        symbols_(symbols),
        best_(failing),
        cost_(cost_of(failing)) {}

  const Script& best() const { return best_; }

  /// Samples for a simpler failure: edits cannot find one of another shape, as in an earlier round.
  void sample_rivals() {
    constexpr std::uint64_t rivals = 300;
    Sampler sampler(job_, model::Search::Pct);
    for (std::uint64_t execution = 0; execution < rivals && work_ < most_work / 4 && can_go_on();
         ++execution) {
      sampler.begin(execution);
      improves(sampler);
    }
  }

  void edit() {
    for (std::size_t before = SIZE_MAX; cost_ < before && can_go_on();) {
      before = cost_;
      drop_threads();
      for_each_run([&](const std::vector<Run>& runs, std::size_t run) { return join_run(runs, run); });
      for_each_run([&](const std::vector<Run>& runs, std::size_t run) { return shorten_run(runs[run]); });
      clear_picks();
    }
  }

 private:
  static constexpr std::uint64_t most_work = 1'500'000;

  bool can_go_on() const { return work_ < most_work && (stop_ == nullptr || !*stop_); }

  bool improves(Strategy& strategy) {
    simulator_.set_impatient(true);
    const Outcome outcome = simulator_.run(strategy);
    simulator_.set_impatient(false);
    work_ += simulator_.effort();
    const model::Finding& found = simulator_.finding();
    // Only these kinds must keep their message: the others' messages hold addresses and sizes, which vary.
    const bool is_exact = finding_.kind == model::BugKind::Assertion || finding_.kind == model::BugKind::Hang;
    if (outcome != Outcome::Finding || found.kind != finding_.kind ||
        (is_exact && found.message != finding_.message))
      return false;
    Script script = simulator_.script();
    const std::size_t cost = cost_of(script);
    if (cost >= cost_ || suppression_of_finding(simulator_, job_, symbols_)) return false;
    best_ = std::move(script);
    cost_ = cost;
    return true;
  }

  bool improves(const Script& script) {
    Scripted strategy(script, Scripted::Origin::Other);
    return can_go_on() && improves(strategy);
  }

  template <class Edit>
  void for_each_run(Edit edit) {
    std::vector<Run> runs = runs_of(best_);
    for (std::size_t run = runs.size(); run-- > 0 && can_go_on();) {
      if (!edit(runs, run)) continue;
      runs = runs_of(best_);
      run = std::min(run + 1, runs.size());
    }
  }

  /// For each run, tries to drop all of that thread's choices from there on.
  void drop_threads() {
    for_each_run([&](const std::vector<Run>& runs, std::size_t run) {
      Script script = best_;
      const auto is_dropped = [&](const Choice& choice) { return choice.thread == runs[run].thread; };
      script.erase(std::remove_if(script.begin() + runs[run].begin, script.end(), is_dropped), script.end());
      return improves(script);
    });
  }

  /// Tries to save a context switch by joining a run to the same thread's previous one, moving either.
  bool join_run(const std::vector<Run>& runs, std::size_t run) {
    const auto earlier = std::find_if(runs.rend() - static_cast<std::ptrdiff_t>(run), runs.rend(),
                                      [&](const Run& other) { return other.thread == runs[run].thread; });
    if (earlier == runs.rend()) return false;
    const auto rotated = [&](std::ptrdiff_t first, std::ptrdiff_t middle, std::ptrdiff_t last) {
      Script script = best_;
      std::rotate(script.begin() + first, script.begin() + middle, script.begin() + last);
      return script;
    };
    return improves(rotated(earlier->end, runs[run].begin, runs[run].end)) ||
           improves(rotated(earlier->begin, earlier->end, runs[run].begin));
  }

  bool shorten_run(const Run& run) {
    for (std::ptrdiff_t length = run.end - run.begin; length > 0; length /= 2) {
      Script script = best_;
      script.erase(script.begin() + run.end - length, script.begin() + run.end);
      if (improves(script)) return true;
    }
    return false;
  }

  void clear_picks() {
    for (std::size_t index = 0; index < best_.size() && can_go_on(); ++index) {
      if (best_[index].pick == 0) continue;
      Script script = best_;
      script[index].pick = 0;
      improves(script);
    }
  }

  Simulator& simulator_;
  const model::Job& job_;
  const model::Finding& finding_;
  const std::atomic<bool>* stop_;
  model::Symbols& symbols_;
  Script best_;
  std::size_t cost_;
  std::uint64_t work_ = 0;
};

}  // namespace

Script shrink(Simulator& simulator, const model::Job& job, const Script& failing,
              const model::Finding& finding, const std::atomic<bool>* stop, model::Symbols& symbols) {
  const bool is_plain = std::ranges::all_of(failing, [](const Choice& choice) { return choice == Choice(); });
  if (is_plain || finding.kind == model::BugKind::Unsupported) return failing;
  Shrinker shrinker(simulator, job, failing, finding, stop, symbols);
  simulator.set_short_look_ahead(finding.kind == model::BugKind::Hang);
  shrinker.sample_rivals();
  shrinker.edit();
  simulator.set_short_look_ahead(false);
  return shrinker.best();
}

}  // namespace shmcheck::sim
