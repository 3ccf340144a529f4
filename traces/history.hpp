// Questions about the steps of a trace that explaining and folding both ask.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "shmcheck/model/records/trace.hpp"

namespace shmcheck::traces {

using StepIndex = std::uint32_t;

bool is_atomic(const model::Step& step);
bool is_plain(const model::Step& step);
bool is_read(const model::Step& step);
bool is_write(const model::Step& step);
/// A call that locks, waits or wakes.
bool is_waiting_call(const model::Step& step);
bool is_mpi_call(const model::Step& step);
bool has_failed(const model::Step& step);
/// An injected crash, or the end of a thread by a signal.
bool is_death(const model::Step& step);
/// A call that creates, sizes, maps or removes a shared object.
bool is_object_call(const model::Step& step);
/// Whether both steps have a place, and these share a byte.
bool overlap(const model::Step& one, const model::Step& other);

class History {
 public:
  explicit History(const model::Trace& trace);

  [[nodiscard]] const model::Trace& trace() const { return *trace_; }
  [[nodiscard]] StepIndex size() const { return static_cast<StepIndex>(trace_->steps.size()); }
  const model::Step& operator[](StepIndex step) const { return trace_->steps[step]; }

  /// The neighbours of a step in its lane.
  [[nodiscard]] std::optional<StepIndex> previous(StepIndex step) const { return previous_[step]; }
  [[nodiscard]] std::optional<StepIndex> next(StepIndex step) const { return next_[step]; }
  [[nodiscard]] std::optional<StepIndex> last_of_lane(std::uint32_t lane) const { return last_[lane]; }

  /// The latest step before `end` that `matches`.
  template <class Predicate>
  [[nodiscard]] std::optional<StepIndex> latest(StepIndex end, Predicate matches) const {
    while (end-- > 0) {
      if (matches(trace_->steps[end])) return end;
    }
    return std::nullopt;
  }

  /// Whether the step is one that the finding cites.
  [[nodiscard]] bool offends(StepIndex step) const { return offends_[step]; }

  /// The steps whose writes `reader` saw, with those that a call learnt of. Empty if the trace has none.
  [[nodiscard]] std::vector<model::Source> writes_seen_by(StepIndex reader) const;
  /// Those that a table or a picture shows. An access that races could as well have seen another.
  [[nodiscard]] std::vector<model::Source> edges_to(StepIndex reader) const;
  /// The first of `writes_seen_by`.
  [[nodiscard]] std::optional<StepIndex> writer_seen_by(StepIndex reader) const;

  /// For each step, whether program order and reads-from lead from it to one of `ends`.
  [[nodiscard]] std::vector<bool> past_of(std::vector<StepIndex> ends) const;

 private:
  const model::Trace* trace_;
  std::vector<std::optional<StepIndex>> previous_;
  std::vector<std::optional<StepIndex>> next_;
  std::vector<std::optional<StepIndex>> last_;
  std::vector<bool> offends_;
};

}  // namespace shmcheck::traces
