#include "shmcheck/sim/search/work.hpp"

#include <chrono>
#include <thread>

#include "shmcheck/sim/engine/simulator.hpp"
#include "shmcheck/sim/search/exhaustive.hpp"
#include "shmcheck/sim/search/sampler.hpp"
#include "shmcheck/sim/search/tally.hpp"

namespace shmcheck::sim {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

class Worker {
 public:
  Worker(const Assignment& assignment, std::uint32_t number, Board& board, const Channel& channel)
      : assignment_(assignment),
        number_(number),
        board_(board),
        channel_(channel),
        simulator_(assignment.job, assignment.programs, &assignment.symbols) {}

  // Whichever worker runs an execution, it is the same one, and the first that fails is reported.
  void sample() {
    const std::unique_ptr<Sampler> sampler = assignment_.search == Search::Pct
                                                 ? make_pct_sampler(assignment_.job)
                                                 : make_random_sampler(assignment_.job);
    sampler->begin(0);
    const Outcome measured = simulator_.run(*sampler);
    if (measured == Outcome::Finding || (number_ == 0 && assignment_.first_execution == 0))
      count(measured, 0);
    constexpr std::uint64_t batch = 16;
    while (!tally_.failure) {
      const std::uint64_t first = board_.next_execution.fetch_add(batch, relaxed);
      for (std::uint64_t execution = first; execution < first + batch && !tally_.failure; ++execution) {
        if (execution >= board_.end_execution.load(relaxed) || board_.stop.load(relaxed)) return;
        sampler->begin(execution);
        count(simulator_.run(*sampler), execution);
      }
    }
    std::uint64_t end = board_.end_execution;
    while (end > tally_.failure->execution &&
           !board_.end_execution.compare_exchange_weak(end, tally_.failure->execution)) {
    }
  }

  void search() {
    Exhaustive search(assignment_.job.memory_model);
    for (bool has_work = number_ == 0; !board_.stop; has_work = search.advance()) {
      if (has_work) {
        explore(search);
        continue;
      }
      channel_.send(Message::Kind::Idle);
      const std::optional<Message> work = channel_.receive();
      if (!work) return;
      search.take_work(work->bytes);
    }
  }

  void report() {
    const std::vector<std::string> assumptions = simulator_.assumptions();
    tally_.assumptions.insert(assumptions.begin(), assumptions.end());
    tally_.fault_sites = simulator_.fault_sites();
    channel_.send(Message::Kind::Result, tally_.serialise());
  }

 private:
  void explore(Exhaustive& search) {
    const Outcome outcome = simulator_.run(search);
    // One more than the budget shows that the budget was too small.
    const bool is_over = outcome == Outcome::Complete && assignment_.executions &&
                         board_.sum(&Board::Counts::complete) >= *assignment_.executions;
    if (!is_over) count(outcome, 0);
    // Below an execution without end lies a search without end.
    if (is_over || outcome == Outcome::Finding || outcome == Outcome::Cut) board_.stop = true;
    // A small search stays with one worker, so that it finds the same bug every time.
    constexpr std::uint64_t runs_before_sharing = 1000;
    if (board_.hungry.load(relaxed) > 0 && (number_ != 0 || runs_ > runs_before_sharing)) share(search);
  }

  void share(Exhaustive& search) {
    const std::vector<std::byte> work =
        board_.hungry.fetch_sub(1) > 0 ? search.give_work() : std::vector<std::byte>();
    if (work.empty()) {
      ++board_.hungry;
    } else {
      channel_.send(Message::Kind::Work, work);
    }
  }

  void count(Outcome outcome, std::uint64_t execution) {
    board_.counts[number_].runs.store(++runs_, relaxed);
    if (outcome == Outcome::Complete) board_.counts[number_].complete.store(++tally_.complete, relaxed);
    if (outcome == Outcome::Blocked) ++tally_.blocked;
    if (outcome == Outcome::Cut) ++tally_.cut;
    if (outcome == Outcome::Finding)
      tally_.failure = Failure{execution, simulator_.finding(), simulator_.script()};
  }

  const Assignment& assignment_;
  std::uint32_t number_;
  Board& board_;
  const Channel& channel_;
  Simulator simulator_;
  Tally tally_;
  std::uint64_t runs_ = 0;
};

/// Knuth's estimator (Mathematics of Computation, 1975): one random path down the tree of runs.
double probe_size(Simulator& simulator, Exhaustive& search, Random& random) {
  search.restart();
  double runs = 0;
  double weight = 1;
  do {
    runs += weight;
    simulator.run(search);
    weight *= static_cast<double>(search.keep_one(random));
  } while (weight > 0 && search.advance());
  return runs;
}

}  // namespace

void work(const Assignment& assignment, std::uint32_t worker, Board& board, const Channel& channel) {
  Worker self(assignment, worker, board, channel);
  assignment.search == Search::Exhaustive ? self.search() : self.sample();
  self.report();
}

void estimate(const Assignment& assignment, Board& board) {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  std::this_thread::sleep_for(300ms);
  Simulator simulator(assignment.job, assignment.programs);
  Exhaustive search(assignment.job.memory_model);
  Random random(assignment.job.seed);
  double total = 0;
  double probes = 0;
  for (auto pause = 1s;; pause *= 2) {
    for (const auto end = Clock::now() + 100ms; Clock::now() < end; ++probes)
      total += probe_size(simulator, search, random);
    board.estimated_runs = total / probes;
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace shmcheck::sim
