#include "shmcheck/sim/check/work.hpp"

#include <chrono>
#include <map>
#include <thread>

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/base/archive.hpp"
#include "shmcheck/sim/check/all_models.hpp"
#include "shmcheck/sim/check/outside_effects.hpp"
#include "shmcheck/sim/check/suppressed.hpp"
#include "shmcheck/sim/check/tally.hpp"
#include "shmcheck/sim/models/annotations/annotations.hpp"
#include "shmcheck/sim/models/kernel/file_system.hpp"
#include "shmcheck/sim/run/simulator.hpp"
#include "shmcheck/sim/search/exhaustive.hpp"
#include "shmcheck/sim/search/long_sampler.hpp"
#include "shmcheck/sim/search/partition.hpp"
#include "shmcheck/sim/search/sampler.hpp"

namespace shmcheck::sim {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

class Worker {
 public:
  Worker(const Assignment& assignment, std::uint32_t number, WorkerCounters& counters, const Channel& channel)
      : assignment_(assignment),
        number_(number),
        counters_(counters),
        channel_(channel),
        simulator_(assignment.job, assignment.programs, models_for(assignment.job), &assignment.symbols) {
    simulator_.lessons() = assignment.lessons;
    simulator_.abandon_runs_when(
        [this] { return counters_.time_is_up || (long_execution_ && drawn_ >= counters_.end_execution); });
  }

  // An execution depends only on its number, and the least failing number wins, so `--jobs` changes nothing.
  void sample() {
    // Samples that keep their graph are better at finding bugs, but from about here on they are slow.
    constexpr std::uint32_t most_kept_events = 1 << 17;
    bool& needs_long_runs = simulator_.lessons().needs_long_runs;
    Sampler sampler(assignment_.job, assignment_.search);
    if (!needs_long_runs) {
      sampler.begin(0, assignment_.long_events > most_kept_events ? most_kept_events : none);
      const Outcome outcome = simulator_.run(sampler);
      needs_long_runs = simulator_.is_worth_a_long_run();
      if (!needs_long_runs)
        count(outcome, 0, number_ == 0 && assignment_.first_execution == 0 && assignment_.shard.index == 0);
    }
    if (needs_long_runs) return draw_executions(1, [&](std::uint64_t number) { run_long(number); });
    constexpr std::uint64_t batch = 16;
    draw_executions(batch, [&](std::uint64_t number) {
      if (number == 0) return;
      sampler.begin(number);
      count(simulator_.run(sampler), drawn_);
    });
  }

  void search() {
    Exhaustive search(assignment_.job.memory_model, assignment_.turn_bound, assignment_.reductions);
    const bool starts = number_ == 0 && (assignment_.shard.count == 1 || take_own_part(search));
    for (bool has_work = starts; !counters_.stop; has_work = search.advance()) {
      if (has_work) {
        while (!judge(simulator_.run(search))) search.restart();
        if (counters_.hungry.load(relaxed) > 0 && !is_alone()) share(search);
        continue;
      }
      channel_.send(Message::Kind::Idle);
      const std::optional<Message> work = channel_.receive();
      if (!work) return;
      std::vector<std::byte> subtree;
      Archive::read(work->bytes, simulator_.lessons().premises.reduction_limits, subtree);
      search.take_work(subtree);
    }
  }

  void report() {
    const std::vector<std::string> assumptions = simulator_.assumptions();
    tally_.assumptions.insert(assumptions.begin(), assumptions.end());
    tally_.cuts = simulator_.take_cuts();
    const Unseen unseen = simulator_.unseen_in_executed_programs();
    tally_.assumptions.insert(unseen.assumptions.begin(), unseen.assumptions.end());
    tally_.cuts.noted.insert(unseen.remedies.begin(), unseen.remedies.end());
    tally_.lessons = simulator_.lessons();
    tally_.lacks_premises = simulator_.has_missed_premises();
    tally_.lessons.premises.add(simulator_.missed_premises());
    // Each new start costs all the runs so far, so give up the whole of a reduction that has failed late.
    for (const Subject subject : simulator_.missed_premises().reduction_limits.refused_subjects) {
      if (!is_alone() || starts_ == most_starts)
        tally_.lessons.premises.reduction_limits.refused.add(reduction_of(subject));
    }
    tally_.reductions = simulator_.used_reductions();
    tally_.trusted_stacks = simulator_.trusted_stacks();
    tally_.fault_sites = simulator_.fault_sites();
    tally_.coverage = simulator_.coverage();
    tally_.order_sites = simulator_.order_sites();
    tally_.race_rules = simulator_.race_rules();
    tally_.racing_words = simulator_.racing_words();
    channel_.send(Message::Kind::Result, tally_.serialise());
  }

 private:
  static constexpr std::uint32_t most_starts = 32;

  /// Calls `run` with the number, among those of all shards, of each execution that falls to this worker.
  void draw_executions(std::uint64_t batch, FunctionRef<void(std::uint64_t)> run) {
    while (!tally_.failure) {
      const std::uint64_t first = counters_.next_execution.fetch_add(batch, relaxed);
      for (drawn_ = first; drawn_ < first + batch && !tally_.failure; ++drawn_) {
        if (drawn_ >= counters_.end_execution.load(relaxed) || counters_.stop.load(relaxed)) return;
        run(drawn_ * assignment_.shard.count + assignment_.shard.index);
      }
    }
    std::uint64_t end = counters_.end_execution;
    while (end > tally_.failure->execution &&
           !counters_.end_execution.compare_exchange_weak(end, tally_.failure->execution)) {
    }
  }

  void run_long(std::uint64_t number) {
    const bool keeps_effects = assignment_.job.is_in_build && !tally_.effects;
    keep_output_for_effects(keeps_effects);
    LongSampler sampler(assignment_.job, number, assignment_.long_events);
    long_execution_ = number;
    const Outcome outcome = simulator_.run(sampler);
    const bool has_ended = outcome == Outcome::Complete || outcome == Outcome::Finding;
    if (has_ended) tally_.longest = std::max(tally_.longest, simulator_.long_ending().events);
    if (has_ended && !sampler.has_chosen()) counters_.stop = tally_.has_one_way = true;
    if (has_ended && keeps_effects && !fault_fired()) tally_.effects = effects_of_run(sampler.graph());
    count(outcome, drawn_);
  }

  /// A small search stays with one worker, so that it finds the same bug every time.
  bool is_alone() const {
    constexpr std::uint64_t runs_before_sharing = 1000;
    return number_ == 0 && runs_ <= runs_before_sharing;
  }

  /// Forgets the runs so far, if all that they lacked was a limit of the reductions and no other worker has
  /// any part in them. That is much quicker than a new phase.
  bool starts_again() {
    Premises others = simulator_.missed_premises();
    if (std::exchange(others.reduction_limits, {}) == ReductionLimits() || others != Premises() ||
        !is_alone() || assignment_.shard.count != 1 || ++starts_ == most_starts)
      return false;
    simulator_.adopt_missed_premises();
    simulator_.take_cuts();
    tally_ = {};
    counters_.counts[number_].complete = counters_.counts[number_].runs = runs_ = 0;
    return true;
  }

  void send_work(const std::vector<std::byte>& subtree) {
    channel_.send(Message::Kind::Work,
                  Archive::write(simulator_.lessons().premises.reduction_limits, subtree));
  }

  /// Sends this shard's subtrees to the parent, to hand to workers. True if `search` keeps some work.
  bool take_own_part(Exhaustive& search) {
    // Every shard runs the top of the tree, so each such run is counted by one shard, round-robin by outcome.
    std::map<Outcome, std::uint64_t> seen;
    const Partition partition = divide(search, assignment_.shard, [&] {
      const Outcome outcome = simulator_.run(search);
      judge(outcome, seen[outcome]++ % assignment_.shard.count == assignment_.shard.index);
      return !counters_.stop;
    });
    tally_.partition = partition.digest;
    for (const std::vector<std::byte>& piece : partition.pieces) {
      --counters_.hungry;
      send_work(piece);
    }
    return partition.keeps_rest;
  }

  /// Counts a run of an exhaustive search, and stops the search if it must end. False if it is to start
  /// again.
  bool judge(Outcome outcome, bool is_own = true) {
    // Stop only at the first execution beyond the budget, so that a search that just fits can finish.
    const bool is_over = (outcome == Outcome::Complete || outcome == Outcome::Finding) && is_own &&
                         !simulator_.was_spurious() && assignment_.executions &&
                         counters_.sum(&WorkerCounters::Counts::complete) >= *assignment_.executions;
    if (outcome == Outcome::Complete && assignment_.job.memory_model == model::MemoryModel::Rc11 &&
        !tally_.load_buffering && simulator_.has_load_buffering_race())
      tally_.load_buffering = witness();
    if (simulator_.has_missed_premises() && starts_again()) return false;
    count(outcome, 0, is_own && !is_over);
    // An execution that hit the limit of events may be endless, and then so is the search below it.
    if (is_over || tally_.failure || outcome == Outcome::TooLong) counters_.stop = true;
    return true;
  }

  void share(Exhaustive& search) {
    const std::vector<std::byte> work =
        counters_.hungry.fetch_sub(1) > 0 ? search.give_work() : std::vector<std::byte>();
    if (work.empty()) {
      ++counters_.hungry;
    } else {
      send_work(work);
    }
  }

  /// Adds a run to the tally. Without `is_counted`, only its marks and its finding are kept.
  void count(Outcome outcome, std::uint64_t execution, bool is_counted = true) {
    if (simulator_.has_missed_premises()) return void(counters_.stop = true);
    if (outcome != Outcome::Inconsistent) {
      for (const std::string_view mark : reached_marks()) {
        if (!tally_.marks.contains(mark)) tally_.marks.emplace(mark);
      }
    }
    if (outcome == Outcome::Abandoned) return void(tally_.abandoned_at = simulator_.most_events());
    if (outcome == Outcome::Finding && !is_suppressed(execution)) return;
    if (!is_counted) return;
    counters_.counts[number_].runs.store(++runs_, relaxed);
    if (outcome == Outcome::Complete && assignment_.search == Search::Exhaustive && simulator_.was_spurious())
      return void(++tally_.spurious);
    if (outcome == Outcome::Complete || outcome == Outcome::Finding)
      counters_.counts[number_].complete.store(++tally_.complete, relaxed);
    if (outcome == Outcome::Finding) ++tally_.suppressed;
    if (outcome == Outcome::Blocked) ++tally_.blocked;
    if (outcome != Outcome::TooLong) return;
    ++tally_.too_long;
    tally_.has_long_loop |= !simulator_.is_at_event_limit();
  }

  Witness witness() const {
    const model::Refinements& refinements = assignment_.lessons.premises.refinements;
    if (!long_execution_) return {simulator_.script(), refinements};
    return {{}, refinements, LongExecution{*long_execution_, simulator_.long_ending()}};
  }

  /// Whether a suppression matches the latest run's finding. Tallies that rule, or else the failure.
  bool is_suppressed(std::uint64_t execution) {
    Failure failure{witness(), execution, simulator_.finding()};
    const auto rule =
        suppression_of_finding(simulator_, assignment_.job, assignment_.symbols, failure.long_execution);
    if (rule) {
      tally_.ending_rules.insert(*rule);
    } else {
      tally_.failure = std::move(failure);
    }
    return rule.has_value();
  }

  const Assignment& assignment_;
  std::uint32_t number_;
  WorkerCounters& counters_;
  const Channel& channel_;
  Simulator simulator_;
  Tally tally_;
  std::uint64_t runs_ = 0;
  std::uint32_t starts_ = 0;
  /// Of the latest sample: its number within the shard, and among all if it is long.
  std::uint64_t drawn_ = 0;
  std::optional<std::uint64_t> long_execution_;
};

/// Knuth's estimator (Mathematics of Computation, 1975): one random path down the tree of runs.
double probe_size(Simulator& simulator, Exhaustive& search, Random& random) {
  search.restart();
  double runs = 0;
  double weight = 1;
  do {
    runs += weight;
    simulator.run(search);
    if (simulator.has_missed_premises() && simulator.adopt_missed_premises())
      return probe_size(simulator, search, random);
    weight *= static_cast<double>(search.keep_one(random));
  } while (weight > 0 && search.advance());
  return runs;
}

}  // namespace

void work(const Assignment& assignment, std::uint32_t worker, WorkerCounters& counters,
          const Channel& channel) {
  Worker self(assignment, worker, counters, channel);
  assignment.search == Search::Exhaustive ? self.search() : self.sample();
  self.report();
}

void estimate(const Assignment& assignment, WorkerCounters& counters) {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  std::this_thread::sleep_for(300ms);
  Simulator simulator(assignment.job, assignment.programs, models_for(assignment.job), &assignment.symbols);
  simulator.lessons() = assignment.lessons;
  Exhaustive search(assignment.job.memory_model, assignment.turn_bound, assignment.reductions);
  Random random(assignment.job.seed);
  double total = 0;
  double probes = 0;
  for (auto pause = 1s;; pause *= 2) {
    for (const auto end = Clock::now() + 100ms; Clock::now() < end; ++probes)
      total += probe_size(simulator, search, random);
    counters.estimated_runs = total / probes / assignment.shard.count;
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace shmcheck::sim
