// What each strategy owes the oracle.
#include "shmcheck/tests/oracle/comparison.hpp"

#include "shmcheck/model/records/spelling.hpp"

#include <stdexcept>
#include <unordered_set>

#include "shmcheck/sim/check/all_models.hpp"
#include "shmcheck/sim/run/core/engine.hpp"
#include "shmcheck/sim/search/exhaustive.hpp"
#include "shmcheck/sim/search/sampler.hpp"
#include "shmcheck/tests/oracle/projection.hpp"
#include "shmcheck/tests/oracle/simulation.hpp"

namespace shmcheck::oracle {
namespace {

/// Takes in the executions of one strategy.
class Audit {
 public:
  Audit(std::string strategy, const Program& program, const Behaviour& expected)
      : strategy_(std::move(strategy)), program_(program), expected_(expected) {}

  /// Runs one execution, which the oracle must know.
  void sample(sim::Simulator& simulator, sim::Strategy& strategy) {
    const sim::Outcome outcome = simulator.run(strategy);
    if (outcome == sim::Outcome::Blocked || outcome == sim::Outcome::Inconsistent) return;
    const bool is_complete = outcome == sim::Outcome::Complete;
    if (!is_complete && outcome != sim::Outcome::Finding) fail("cuts an execution short");
    if (!is_complete && simulator.finding().kind == model::BugKind::DataRace) {
      if (!expected_.has_race) fail("reports a race, where there is none");
      found_.has_race = true;
      return;
    }
    if (!is_complete && simulator.finding().kind != model::BugKind::Hang)
      fail("reports: " + simulator.finding().message);

    const Projection projection = project(program_, strategy.graph());
    if (!(is_complete ? expected_.complete : expected_.hangs).contains(projection.summary)) {
      fail((is_complete ? "finds an impossible execution:\n" : "finds an impossible hang:\n") +
           projection.summary);
    }
    ++executions_;
    const bool is_new = (is_complete ? found_.complete : found_.hangs).insert(projection.summary).second;
    if (!sim::engine().is_search) return;

    if (!whole_graphs_.insert(whole_graph(strategy.graph())).second)
      fail("repeats a graph:\n" + projection.summary);
    if (!is_complete) return;
    if (projection.had_idle_turns) fail("keeps a failed turn of a wait:\n" + projection.summary);
    // Only futex calls have events of their own that can tell two such executions apart.
    if (!is_new && !program_.uses(Operation::FutexWait)) fail("repeats an execution:\n" + projection.summary);
  }

  /// A race ends an execution, and with it the search's duty to find the rest.
  bool has_found_race() const { return found_.has_race; }

  void demand_everything() const {
    if (expected_.has_race && !found_.has_race) fail("misses a race");
    if (expected_.has_race) return;
    for (const std::string& summary : expected_.complete) {
      if (!found_.complete.contains(summary)) fail("misses an execution:\n" + summary);
    }
    for (const std::string& summary : expected_.hangs) {
      if (!found_.hangs.contains(summary)) fail("misses a hang:\n" + summary);
    }
  }

  void demand_graphs_of(const Audit& other) const {
    if (!expected_.has_race && whole_graphs_ != other.whole_graphs_) fail("differs from " + other.strategy_);
  }

  std::uint64_t executions() const { return executions_; }

 private:
  [[noreturn]] void fail(const std::string& what) const { throw std::runtime_error(strategy_ + " " + what); }

  std::string strategy_;
  const Program& program_;
  const Behaviour& expected_;
  Behaviour found_;
  std::unordered_set<std::string> whole_graphs_;
  std::uint64_t executions_ = 0;
};

/// Returns the number of parts.
std::uint64_t search_in_parts(sim::Simulator& simulator, model::MemoryModel model, sim::Random& random,
                              Audit& audit) {
  std::vector<std::vector<std::byte>> given;
  std::uint64_t parts = 1;
  const std::uint32_t period = 1 + random.below(4);
  sim::Exhaustive search(model, model::none);
  for (bool has_work = true; !audit.has_found_race(); has_work = search.advance()) {
    if (has_work) {
      audit.sample(simulator, search);
      while (random.one_in(period)) {
        std::vector<std::byte> work = search.give_work();
        if (work.empty()) break;
        given.push_back(std::move(work));
      }
      continue;
    }
    if (given.empty()) break;
    std::swap(given[random.below(given.size())], given.back());
    search.take_work(given.back());
    given.pop_back();
    ++parts;
  }
  return parts;
}

}  // namespace

Comparison::Comparison(const std::string& interpreter)
    : job_{.commands = {{interpreter}}}, simulator_(job_, sim::read_programs(job_), sim::all_models()) {}

void Comparison::check(const Program& program, Model model, const Behaviour& expected, std::uint64_t seed) {
  job_.commands[0].arguments = program.arguments();
  job_.commands[0].ranks = static_cast<std::uint32_t>(program.as_processes ? program.threads.size() : 1);
  job_.memory_model = simulated(model);
  job_.seed = seed;
  // A new simulator would cost more than all the executions of most programs.
  sim::engine().job = job_;
  sim::engine().consistency = model::Consistency(job_.memory_model);
  sim::Random random(seed);
  Compared& compared = compared_[model];

  Audit whole("the search", program, expected);
  sim::Exhaustive search(job_.memory_model, model::none);
  do {
    whole.sample(simulator_, search);
  } while (!whole.has_found_race() && search.advance());
  whole.demand_everything();
  compared.searched += whole.executions();

  if (random.one_in(4)) {
    Audit split("the split search", program, expected);
    compared.parts += search_in_parts(simulator_, job_.memory_model, random, split);
    split.demand_everything();
    split.demand_graphs_of(whole);
    compared.split += split.executions();
  }

  constexpr std::array searches{model::Search::Random, model::Search::Pct, model::Search::Places,
                                model::Search::Pos};
  const model::Search sampling = searches[random.below(searches.size())];
  Audit sampled(spelling(sampling) + " sampling", program, expected);
  sim::Sampler sampler(job_, sampling);
  constexpr std::uint64_t samples = 6;
  for (std::uint64_t execution = 0; execution < samples; ++execution) {
    sampler.begin(execution);
    sampled.sample(simulator_, sampler);
  }
  compared.sampled += sampled.executions();
}

}  // namespace shmcheck::oracle
