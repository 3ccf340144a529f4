#include "shmcheck/sim/run/recording/findings.hpp"

#include "shmcheck/sim/api/monitor.hpp"
#include "shmcheck/sim/run/core/lag.hpp"
#include "shmcheck/sim/run/core/scheduler.hpp"
#include "shmcheck/sim/run/core/wake_conditions.hpp"
#include "shmcheck/sim/run/recording/event_limit.hpp"
#include "shmcheck/sim/run/recording/recorder.hpp"

namespace shmcheck::sim {
namespace {

using model::BugKind;

const Thread* closing_waiter_behind(std::uint64_t slept_ns) {
  for (ThreadId id = 0; id < engine().thread_bound; ++id) {
    const Thread& thread = engine().thread(id);
    if (thread.status == Status::Waiting && thread.wait.closes_in && !thread.wait.sleeps &&
        slept_ns > thread.slept_ns + longest_lag_ns)
      return &thread;
  }
  return nullptr;
}

/// A debugger stops in thread `culprit`.
[[noreturn]] void end_with(BugKind kind, std::string_view message, const Thread& culprit) {
  Engine& state = engine();
  running().loops.stop_skipping();
  // A watchdog has gone off, but only because a long loop was made to wait.
  if (kind != BugKind::Hang && !state.is_scripted && state.has_slept) {
    if (const Thread* waiter = closing_waiter_behind(running().slept_ns))
      cut_short(Outcome::TooLong, *waiter);
  }
  state.finding.kind = kind;
  state.finding.message = message;
  if (state.trap_at_failure && culprit.is_on_stack(culprit.gate.registers.rsp - 1)) {
    shmcheck_failure(&culprit.gate.registers);
  }
  end_execution(Outcome::Finding);
}

void cite(std::uint32_t step) {
  std::vector<std::uint32_t>& steps = engine().finding.steps;
  if (step != none && std::ranges::find(steps, step) == steps.end()) steps.push_back(step);
}

void cite_wait(const Thread& thread) {
  Recorder& recorder = *engine().recorder;
  const std::uint32_t first =
      thread.status == Status::Waiting ? thread.wait.first_watched : thread.loops.cycle_from(thread.executed);
  const std::size_t cited = engine().finding.steps.size();
  const Graph& graph = *engine().graph;
  for (const EventId id : events_since(thread, std::min(first, thread.executed))) {
    if (is_read(graph[id])) cite(recorder.step_of_event(id));
  }
  if (engine().finding.steps.size() == cited) cite(recorder.step_of(thread.id));
}

}  // namespace

void end_with_finding(BugKind kind, std::string_view message) {
  if (Recorder* recorder = engine().recorder) cite(recorder->add_failure(kind, message));
  end_with(kind, message, running());
}

void end_with_finding(BugKind kind, std::string_view message, StepMark culprit) {
  cite(culprit);
  end_with(kind, message, running());
}

void end_with_explained_finding(BugKind kind, std::string_view message,
                                std::initializer_list<std::uint32_t> steps) {
  for (const std::uint32_t step : steps) cite(step);
  end_with(kind, message, running());
}

void add_note(std::string_view sentence, std::uint32_t step) {
  engine().finding.notes.push_back(
      {std::string(sentence), step == none ? std::nullopt : std::optional(step)});
}

void unsupported(std::string_view what) {
  end_with_finding(BugKind::Unsupported, text("{} is not modelled", what));
}

void end_with_race(const model::WordAccess& earlier, const model::WordAccess& later) {
  if (later.atomic_size != 0) record_atomic();
  cite(earlier.note);
  cite(later.note);
  // On x86 a race is no bug, but this one means that the access can come too late.
  if (engine().job.memory_model == model::MemoryModel::X86)
    end_with(BugKind::BadAccess, "memory is freed or unmapped while another thread can still use it",
             running());
  end_with(BugKind::DataRace, "data race", running());
}

void end_with_bad_access(std::uint64_t address, std::uint64_t size, std::string_view message) {
  if (Recorder* recorder = engine().recorder) {
    cite(recorder->add_failure(BugKind::BadAccess, message));
    recorder->set_place(address, size);
  }
  end_with(BugKind::BadAccess, message, running());
}

void end_with_hang(std::string_view message) {
  const Engine& state = engine();
  const Thread* culprit = nullptr;
  for (ThreadId id = 0; id < state.thread_bound; ++id) {
    const Thread& thread = state.thread(id);
    if (!is_live(thread)) continue;
    if (culprit == nullptr || waits_as_silent(thread)) culprit = &thread;
    if (recording()) cite_wait(thread);
  }
  end_with(BugKind::Hang, message, *culprit);
}

}  // namespace shmcheck::sim
