// Each rule is stated on the steps alone, without the reasoning that the views use.
#include "shmcheck/tests/support/true_traces.hpp"

#include <algorithm>

#include "shmcheck/traces/obstacles.hpp"
#include "shmcheck/traces/thread_states.hpp"
#include "shmcheck/traces/trace_file.hpp"
#include "shmcheck/traces/wording.hpp"

namespace shmcheck::tests {
namespace {

using model::Step;
using model::StepKind;
using traces::contains;
using traces::overlap;
using traces::StepIndex;
using traces::ThreadState;

class Examiner {
 public:
  explicit Examiner(const model::Trace& trace) : trace_(trace), history_(trace) {}

  std::vector<std::string> examine() && {
    const auto states = traces::thread_states(history_);
    for (std::uint32_t lane = 0; lane < states.size(); ++lane) examine_lane(lane, states[lane]);
    for (StepIndex step = 0; step < history_.size(); ++step) {
      if (traces::is_read(history_[step])) examine_read(step);
      if (hangs_in(step)) examine_wait(step);
    }
    return std::move(falsehoods_);
  }

 private:
  void require(bool holds, StepIndex step, const char* falsehood) {
    if (!holds) falsehoods_.push_back("step " + std::to_string(step) + ": " + falsehood);
  }

  bool hangs_in(StepIndex step) const {
    return trace_.finding && trace_.finding->kind == model::BugKind::Hang && history_.offends(step);
  }

  static bool has_same_bytes(const Step& one, const Step& other) {
    return overlap(one, other) && one.place->offset == other.place->offset &&
           one.place->size == other.place->size;
  }

  void examine_read(StepIndex index) {
    const Step& read = history_[index];
    const std::vector<model::Source> seen = history_.writes_seen_by(index);
    for (const model::Source& source : seen) {
      const Step& write = history_[source.step];
      // A call stands for the writes that it makes.
      if (write.kind == StepKind::Call) continue;
      require(source.step < index, index, "it reads from a later step");
      require(traces::is_write(write), index, "it reads from a step that writes nothing");
      require(overlap(write, read), index, "it reads from a write to other bytes");
      const bool is_comparable = has_same_bytes(write, read) && !write.written.empty() && !read.read.empty();
      require(!is_comparable || seen.size() > 1 || write.written == read.read, index,
              "it reads from a write of another value");
    }
    if (!seen.empty() || read.read.empty() || read.missed) return;
    const auto last = history_.latest(index, [&](const Step& step) {
      return step.operation == model::gap_operation ||
             (traces::is_write(step) && overlap(step, read) &&
              !(traces::is_atomic(read) && traces::is_atomic(step)));
    });
    require(!last || !history_[*last].place || !has_same_bytes(history_[*last], read) ||
                history_[*last].written != read.read,
            index, "it names no write, though the latest one wrote its value");
  }

  void examine_wait(StepIndex wait) {
    for (const auto& [kind, index] : traces::obstacles_to(history_, wait)) {
      const Step& step = history_[index];
      if (kind == traces::Obstacle::Kind::Wrote && traces::is_atomic(history_[wait]) && index != wait &&
          has_same_bytes(step, history_[wait]) && !step.written.empty())
        require(step.written == history_[wait].read, wait,
                "the last write is not of the value that it waits on");
      if (kind != traces::Obstacle::Kind::Holds) continue;
      require(step.detail == "(taken)" || (!contains(step.detail, "EBUSY") && contains(step.detail, "=")),
              wait, "its holder got no lock");
      int depth = 0;
      for (std::optional later = index; later; later = history_.next(*later)) {
        const Step& call = history_[*later];
        if (!overlap(call, step)) continue;
        if (call.detail == "(taken)" || call.detail == "(released)")
          depth += call.detail == "(taken)" ? 1 : -1;
        else if (contains(call.detail, "= 0") || *later == index)
          depth += contains(call.operation, "unlock") ? -1 : contains(call.operation, "lock") ? 1 : 0;
      }
      require(depth > 0, wait, "its holder has unlocked");
    }
  }

  void examine_lane(std::uint32_t lane, const std::vector<ThreadState>& states) {
    Past past;
    auto state = states.begin();
    for (StepIndex index = 0; index < history_.size(); ++index) {
      if (history_[index].lane == lane) {
        past.last = index;
        past.is_killed |= history_[index].operation == "crash" || history_[index].operation == "killed";
        past.hangs |= hangs_in(index);
      }
      while (std::next(state) != states.end() && std::next(state)->from <= index + 1) ++state;
      require(agrees(*state, lane, past, index), index, "the panel does not agree with the steps so far");
    }
  }

  /// Of one lane, up to some step.
  struct Past {
    std::optional<StepIndex> last;
    bool is_killed = false;
    bool hangs = false;
  };

  bool agrees(const ThreadState& state, std::uint32_t lane, const Past& past, StepIndex now) const {
    using Kind = ThreadState::Kind;
    if (past.is_killed) return state.kind == Kind::Killed;
    if (past.hangs) return state.kind == Kind::WaitsForEver;
    const StepIndex step = state.step.value_or(0);
    switch (state.kind) {
      case Kind::Unstarted: return !past.last && state.until > now;
      case Kind::Runs:
        return state.step > now && history_[step].lane == lane && history_.previous(step) == past.last;
      case Kind::Waits:
        return state.step == past.last && state.until > now && state.until <= history_.next(step);
      case Kind::Failed: return past.last && history_[*past.last].kind == StepKind::Failure;
      case Kind::Exited: return state.step <= now && history_[step].operation == "exit";
      case Kind::HasNoMoreSteps: return past.last == history_.last_of_lane(lane);
      default: return false;
    }
  }

  const model::Trace& trace_;
  traces::History history_;
  std::vector<std::string> falsehoods_;
};

}  // namespace

std::vector<std::string> falsehoods_in(const model::Trace& trace) { return Examiner(trace).examine(); }

std::vector<std::string> falsehoods_in(const std::string& trace_path) {
  return falsehoods_in(traces::read_trace(trace_path));
}

}  // namespace shmcheck::tests
