// Holds each object's operations to its specification, once every process has ended.
#include <fmt/format.h>

#include <cstring>

#include "shmcheck/model/linearizability/built_in.hpp"
#include "shmcheck/model/linearizability/linearization.hpp"
#include "shmcheck/model/linearizability/real_time.hpp"
#include "shmcheck/sim/api/heap.hpp"
#include "shmcheck/sim/api/judging.hpp"
#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/api/monitor.hpp"
#include "shmcheck/sim/api/program.hpp"
#include "shmcheck/sim/models/annotations/annotations.hpp"
#include "shmcheck/sim/models/annotations/objects.hpp"
#include "shmcheck/sim/models/annotations/shmcheck.h"

namespace shmcheck::sim {
namespace {

namespace linear = model::linear;
using linear::Answer;

constexpr std::size_t most_order_steps = 300'000;
constexpr std::size_t most_timing_steps = 50'000;

ExecutionLocal<bool> is_judging;

/// Runs the program's own function, on a copy of the state in its process's heap.
linear::Specification specification_by_function(const SpecifiedObject& object) {
  const std::size_t bytes = object.initial.size();
  linear::State initial((bytes + sizeof(linear::Number) - 1) / sizeof(linear::Number));
  std::ranges::copy(object.initial, reinterpret_cast<char*>(initial.data()));
  auto* const question = static_cast<shmcheck_operation*>(heap_allocate(sizeof(shmcheck_operation)));
  auto* const copy = static_cast<char*>(heap_allocate(bytes));
  return {initial, [=, apply = object.apply](linear::State& state, const linear::Operation& operation) {
            shmcheck_operation asked{
                {}, operation.first, operation.second, operation.result.value_or(SHMCHECK_ANY)};
            std::ranges::copy(operation.name, asked.name);
            write_object(question, asked, "the specification");
            check_write(copy, bytes, "the specification");
            std::copy_n(reinterpret_cast<const char*>(state.data()), bytes, copy);
            const std::uint64_t result =
                call_program_without_faults(apply, layout::address(copy), layout::address(question));
            std::copy_n(copy, bytes, reinterpret_cast<char*>(state.data()));
            return static_cast<linear::Number>(result);
          }};
}

struct Judgement {
  Answer answer = Answer::Fits;
  /// The call of an operation that fits nowhere.
  StepMark offender = model::none;
};

class Judge {
 public:
  explicit Judge(const SpecifiedObject& object) {
    for (const auto& [thread, operations] : object.operations) {
      marks_.emplace_back(operations);
      history_.emplace_back(operations.begin(), operations.end());
      linear::ThreadPoints& points = points_.emplace_back(linear::ThreadPoints{.thread = thread});
      for (const MarkedOperation& operation : operations) {
        points.events_before.push_back(operation.begin);
        if (operation.result) points.events_before.push_back(operation.end);
      }
    }
  }

  Judgement judge(const linear::Specification& specification) const {
    linear::Automaton automaton(history_, specification);
    const auto linearize_in = [&](const linear::Timing& timing) {
      return linearize(automaton, linear::precedence_of(timing, history_.size()), most_order_steps);
    };
    const linear::Precedence accesses = linear::order_of_accesses(execution_graph(), points_);
    auto [answer, timing] = linearize_every_timing(automaton, accesses, most_timing_steps);
    if (answer == Answer::TooHard) note_untried_timings();
    linear::extend_timing(timing, accesses);
    // A whole timing orders all that happens-before does, and is far quicker to judge.
    const bool has_one_clock = timing.size() == point_count();
    if (has_one_clock && answer == Answer::TooHard) answer = linearize_in(timing).answer;
    const bool is_timing_to_blame = has_one_clock || answer == Answer::DoesNotFit;
    if (!has_one_clock) {
      const linear::Precedence happens_before = linear::happens_before(execution_graph(), points_);
      if (!is_timing_to_blame) answer = linearize(automaton, happens_before, most_order_steps).answer;
      linear::extend_timing(timing, happens_before);
    }
    if (answer != Answer::DoesNotFit || !recording()) return {answer};

    add_intervals(timing);
    const StepMark offender = explain(linearize_in(timing));
    add_note(
        is_timing_to_blame
            ? "the intervals are a timing in which each read sees the same write as in the steps"
            : "reads are stale, so no one clock fits them: no timing that happens-before allows has an order",
        model::none);
    return {answer, offender};
  }

 private:
  std::size_t point_count() const {
    std::size_t count = 0;
    for (const linear::ThreadPoints& thread : points_) count += thread.events_before.size();
    return count;
  }

  const MarkedOperation& mark_of(linear::OperationId id) const { return marks_[id.thread][id.index]; }

  void add_intervals(const linear::Timing& timing) const {
    std::vector<model::Interval> intervals;
    std::vector<std::uint32_t> passed(history_.size());
    std::vector<std::size_t> open(history_.size());
    for (std::uint32_t place = 0; place < timing.size(); ++place) {
      const std::uint32_t thread = timing[place];
      const std::uint32_t point = passed[thread]++;
      if (point % 2 == 1) {
        intervals[open[thread]].end = place;
        continue;
      }
      const MarkedOperation& operation = mark_of({thread, point / 2});
      open[thread] = intervals.size();
      intervals.push_back({operation_text(operation), operation.step, place});
    }
    std::ranges::for_each(intervals, add_interval);
  }

  StepMark explain(const linear::Linearization& attempt) const {
    constexpr std::size_t most_named = 8;
    std::vector<std::string> order;
    if (attempt.longest.size() > most_named) order.emplace_back("...");
    for (const linear::OperationId id :
         std::span(attempt.longest).last(std::min(attempt.longest.size(), most_named)))
      order.push_back(operation_text(mark_of(id)));
    if (!order.empty())
      add_note(fmt::format("the longest order that fits is {}", fmt::join(order, ", ")), model::none);
    StepMark offender = model::none;
    for (const auto& [id, expected] : attempt.refusals) {
      const MarkedOperation& operation = mark_of(id);
      const model::Step* step = recorded_step(operation.step);
      if (!operation.result || step == nullptr) continue;
      if (offender == model::none) offender = operation.step;
      add_note(fmt::format("{} {}'s {} would have to {}", order.empty() ? "as the first," : "after it,",
                           lane_name(*step), operation_text(operation),
                           expected == linear::would_block ? "wait" : "give " + result_text(expected)),
               operation.step);
    }
    return offender;
  }

  std::vector<std::span<const MarkedOperation>> marks_;
  linear::History history_;
  std::vector<linear::ThreadPoints> points_;
};

/// The first operation for which `is_wrong` holds; null if there is none.
const MarkedOperation* find_operation(const SpecifiedObject& object,
                                      FunctionRef<bool(const MarkedOperation&)> is_wrong) {
  for (const auto& [thread, operations] : object.operations) {
    const auto found = std::ranges::find_if(operations, is_wrong);
    if (found != operations.end()) return &*found;
  }
  return nullptr;
}

void require_known_operations(std::string_view name, const SpecifiedObject& object) {
  if (object.apply != nullptr) return;
  const MarkedOperation* unknown =
      find_operation(object, [known = linear::operations_of(object.kind)](const MarkedOperation& each) {
        return std::ranges::count(known, each.name) == 0;
      });
  if (unknown == nullptr) return;
  end_with_finding(model::BugKind::BadUsage,
                   object.kind.empty()
                       ? text("\"{}\" has operations, but no shmcheck_specify", name)
                       : text("a {} has no operation \"{}\", only {}", object.kind, unknown->name,
                              fmt::join(linear::operations_of(object.kind), ", ")),
                   unknown->step);
}

void judge_object(std::string_view name, const SpecifiedObject& object) {
  if (!object.is_specified() && fault_fired(model::Fault::Crash))
    return assume("An object is not judged if the process that would specify it is killed first.");
  require_known_operations(name, object);
  Judgement judgement;
  if (object.apply != nullptr) {
    act_for(object.process, [&] { judgement = Judge(object).judge(specification_by_function(object)); });
  } else if (const auto specification = linear::built_in(object.kind, object.parameter)) {
    judgement = Judge(object).judge(*specification);
  }
  if (judgement.answer == Answer::TooHard) {
    end_with_finding(model::BugKind::Unsupported,
                     text("the operations on \"{}\" have too many orders to try: make fewer at once", name),
                     model::none);
  }
  if (judgement.answer == Answer::Fits) return;
  end_with_finding(model::BugKind::NotLinearizable,
                   text("no order of the operations on \"{}\" fits {}{}", name,
                        object.kind.empty() ? "its specification" : "a ", object.kind),
                   judgement.offender);
}

}  // namespace

void judge_histories() {
  const SpecifiedObjects* objects = specified_objects();
  if (objects == nullptr) return;
  if (std::exchange(is_judging.get(), true))
    unsupported("an atomic access, a lock, an allocation or a system call in a specification");
  for (const auto& [name, object] : *objects) judge_object(name, object);
}

}  // namespace shmcheck::sim
