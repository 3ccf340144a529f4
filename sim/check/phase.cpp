#include "shmcheck/sim/check/phase.hpp"

#include <sys/mman.h>

#include <chrono>
#include <deque>
#include <memory>
#include <system_error>

namespace shmcheck::sim {
namespace {

using Clock = std::chrono::steady_clock;

struct Unmap {
  void operator()(WorkerCounters* counters) const { munmap(counters, sizeof *counters); }
};

std::unique_ptr<WorkerCounters, Unmap> make_shared_counters() {
  void* memory =
      mmap(nullptr, sizeof(WorkerCounters), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "cannot start a worker");
  return std::unique_ptr<WorkerCounters, Unmap>(new (memory) WorkerCounters());
}

class Phase {
 public:
  Phase(const Assignment& assignment, std::uint32_t count, bool wants_estimate)
      : assignment_(assignment), running_(count) {
    counters_->workers = count;
    counters_->next_execution = assignment.first_execution;
    counters_->end_execution =
        assignment.executions ? assignment.first_execution + *assignment.executions : UINT64_MAX;
    for (std::uint32_t worker = 0; worker < count; ++worker) {
      workers_.start([&](const Channel& channel) { work(assignment, worker, *counters_, channel); });
    }
    if (wants_estimate) estimator_.start([&](const Channel&) { estimate(assignment, *counters_); });
  }

  PhaseResult run(const std::function<Urge(const Progress&)>& urge) {
    const Workers::Handlers handlers{
        [&](std::size_t worker, Message message) { receive(worker, std::move(message)); },
        [&](std::size_t /*worker*/, const std::string& failure) { note_end(failure); }};
    while (running_ > 0) {
      constexpr int tick_ms = 10;
      workers_.poll(tick_ms, handlers);
      const Urge urged = running_ > 0 && !is_exhausted_ ? urge(progress()) : Urge::GoOn;
      if (urged != Urge::GoOn) counters_->stop = true;
      if (urged == Urge::Hurry) counters_->time_is_up = true;
      if (urged == Urge::Abandon) {
        result_.accident = "an execution was still running long after the check had to end";
        break;
      }
      hand_out_work();
    }
    const bool all_reported = results_ == counters_->workers;
    result_.tally.complete = counters_->sum(&WorkerCounters::Counts::complete);
    if (!all_reported && result_.accident.empty())
      result_.accident = "a worker process ended without a result";
    result_.is_finished =
        all_reported && (assignment_.search == Search::Exhaustive ? is_exhausted_ : !counters_->stop);
    return std::move(result_);
  }

 private:
  void receive(std::size_t worker, Message message) {
    switch (message.kind) {
      case Message::Kind::Work: spare_work_.push_back(std::move(message.bytes)); break;
      case Message::Kind::Idle:
        idle_.push_back(worker);
        ++counters_->hungry;
        break;
      case Message::Kind::Result:
        result_.tally.add(Tally::deserialise(message.bytes));
        ++results_;
        break;
      case Message::Kind::Error:
        throw std::runtime_error(
            std::string(reinterpret_cast<const char*>(message.bytes.data()), message.bytes.size()));
    }
  }

  void note_end(const std::string& failure) {
    --running_;
    if (failure.empty()) return;
    result_.accident = failure;
    counters_->stop = true;
  }

  void hand_out_work() {
    for (; !idle_.empty() && !spare_work_.empty() && !counters_->stop;
         idle_.pop_front(), spare_work_.pop_front()) {
      workers_.channel(idle_.front()).send(Message::Kind::Work, spare_work_.front());
    }
    // A worker sends its spare work before `Idle`, so once all are idle no work is still in transit.
    if (idle_.size() == counters_->workers && spare_work_.empty()) is_exhausted_ = true;
    if (!is_exhausted_ && !counters_->stop) return;
    for (const std::size_t worker : idle_) workers_.dismiss(worker);
    idle_.clear();
  }

  Progress progress() const {
    Progress progress{counters_->sum(&WorkerCounters::Counts::complete),
                      std::chrono::duration<double>(Clock::now() - start_).count()};
    const auto runs = static_cast<double>(counters_->sum(&WorkerCounters::Counts::runs));
    const double total = assignment_.search == Search::Exhaustive
                             ? counters_->estimated_runs.load()
                             : static_cast<double>(assignment_.executions.value_or(0));
    if (runs > 0 && total > runs) progress.seconds_left = progress.seconds * (total - runs) / runs;
    progress.has_ended_a_run = runs > 0;
    return progress;
  }

  const Assignment& assignment_;
  Clock::time_point start_ = Clock::now();
  std::unique_ptr<WorkerCounters, Unmap> counters_ = make_shared_counters();
  Workers workers_;
  Workers estimator_;
  std::uint32_t running_;
  std::uint32_t results_ = 0;
  std::deque<std::size_t> idle_;
  std::deque<std::vector<std::byte>> spare_work_;
  bool is_exhausted_ = false;
  PhaseResult result_;
};

}  // namespace

PhaseResult run_phase(const Assignment& assignment, std::uint32_t workers, bool wants_estimate,
                      const std::function<Urge(const Progress&)>& urge) {
  return Phase(assignment, workers, wants_estimate).run(urge);
}

}  // namespace shmcheck::sim
