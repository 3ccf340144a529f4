// The steps of calls, atomic accesses and faults. Plain accesses are in recorder_accesses.cpp.
#include "shmcheck/sim/run/recording/recorder.hpp"

#include <algorithm>

#include "shmcheck/model/records/tidy_trace.hpp"
#include "shmcheck/sim/run/recording/value_text.hpp"

namespace shmcheck::sim {
namespace {

using model::Step;
using model::StepKind;

constexpr std::size_t most_steps_without_events = 200'000;
constexpr std::size_t most_output_bytes = 1 << 15;

bool heads_release_sequence(const Graph& graph, EventId write) {
  for (; write != none; write = graph[graph[write].paired_read].source) {
    if (graph[write].clock) break;
    if (releases(graph[write].order) || graph[write].release_fence != none) return true;
    if (graph[write].paired_read == none || graph.is_store_to_part(graph[write])) break;
  }
  return false;
}

}  // namespace

void Recorder::end_survey() {
  is_surveying_ = false;
  describes_library_ =
      engine().outcome == Outcome::Finding && engine().finding.kind == model::BugKind::DataRace;
  shared_accesses_.end_survey();
  window_accesses_.end_survey();
  lanes_.clear();
  progress_.clear();
}

void Recorder::skip_survey() { is_surveying_ = false; }

void Recorder::lose_sight_of(ThreadId thread) {
  Progress& lost = progress_[thread];
  if (lost.last == none && !lost.pending) return;
  lost = {.threads = lost.threads, .children = lost.children, .timers = lost.timers};
}

void Recorder::add_gap(ThreadId next, std::uint32_t events) {
  latest_writes_ = plain_writes_ = transfers_ = {};
  unvalued_step_ = none;
  callers_.push_back(none);
  steps_.push_back({next, StepKind::Call, std::string(model::gap_operation),
                    fmt::format("({})", events == 1 ? "1 event" : fmt::format("{} events", events))});
}

void Recorder::renumber_events(std::span<const EventId> survivors) {
  std::vector<std::uint32_t> steps;
  for (const EventId event : survivors) steps.push_back(step_of_event(event));
  event_steps_ = std::move(steps);
}

void Recorder::move_into(model::Trace& trace) {
  pick_up_written_value();
  mark_synchronisation();
  trace.lanes = std::move(lanes_);
  trace.steps = std::move(steps_);
  tidy(trace, callers_);
}

Step* Recorder::step(std::uint32_t index) {
  if (index == none) return nullptr;
  while (callers_[index] != none) index = callers_[index];
  return &steps_[index];
}

void Recorder::add_lane(const Thread& thread) {
  lanes_.resize(std::max<std::size_t>(lanes_.size(), thread.id + 1));
  progress_.resize(lanes_.size());
  const Process& process = *thread.process;
  std::string name;
  if (thread.id != process.id) {
    name = fmt::format("{} thread {}", lanes_[process.id].name, ++progress_[process.id].threads);
  } else if (process.kind == ProcessKind::AfterExec) {
    name = fmt::format("{} after exec", lanes_[running().process->id].name);
  } else if (process.kind == ProcessKind::OfKernel) {
    name = fmt::format("{} timer {}", lanes_[process.parent].name, ++progress_[process.parent].timers);
  } else if (process.parent != none) {
    name = fmt::format("{} child {}", lanes_[process.parent].name, ++progress_[process.parent].children);
  } else {
    name = fmt::format("rank {}{}", process.rank, thread.id == process.rank ? "" : " restarted");
  }
  lanes_[thread.id] = {std::move(name), process.id};
}

void Recorder::add_output(std::string_view text) {
  std::string& output = lanes_[running().process->id].output;
  output += text;
  // Keep the end of the output, which is what explains a failure.
  if (output.size() > 2 * most_output_bytes) output.erase(0, output.size() - most_output_bytes);
}

void Recorder::open_call(std::string_view operation) {
  if (is_surveying_) return;
  close_call();
  if (!running().loops.is_skipping()) progress().pending = new_step(StepKind::Call, operation);
}

void Recorder::set_detail(std::string_view detail) {
  if (Step* step = open_step()) step->detail = detail;
}

void Recorder::set_place(std::uint64_t address, std::uint64_t size) {
  if (Step* step = open_step()) step->place = named_place(address, size);
}

void Recorder::narrow_call(std::uint64_t address, std::uint64_t size) {
  if (const Step* step = open_step())
    progress().pending = {step->lane, StepKind::Call, step->operation, {}, step->site};
  set_place(address, size);
}

std::uint32_t Recorder::current_step() { return step_of(running().id); }

void Recorder::add_event(EventId id) {
  if (is_surveying_) return;
  pick_up_written_value();
  const Graph& graph = *engine().graph;
  const Event& event = graph[id];
  event_steps_.resize(id + 1, none);
  Progress& thread = progress();
  // A read has several sources only if some wrote part of its word. The first is the latest.
  std::vector<model::Source> read_from;
  graph.for_each_source(event, [&](EventId write) {
    if (step_of_event(write) != none) read_from.push_back({step_of_event(write)});
  });
  const std::uint32_t source = read_from.empty() ? none : read_from.front().step;
  if (thread.is_touching) {
    if (source != none) thread.touch_sources.push_back({source});
    return;
  }
  if (event.index == 0 && source != none) thread.pending = Step{running().id, StepKind::Call, "start"};
  if (event.kind == EventKind::Expiry && event.value == static_cast<Value>(Wake::Deadline)) {
    const std::uint32_t call = commit(thread);
    if (call != none)
      append(
          {running().id, StepKind::Fault, "time-out", std::string(model::quiet_time_out), steps_[call].site});
  }
  if ((!is_access(event) && event.kind != EventKind::Fence) || commit(thread) == none) return;

  // A call that waited gets a second step where it goes on, so that every source is an earlier step.
  if (source != none && source > thread.call) {
    Step rest = steps_[thread.call];
    rest.sources.clear();
    if (steps_[thread.call].detail.empty()) steps_[thread.call].detail = "(waits)";
    thread.call = append(std::move(rest));
  }
  event_steps_[id] = thread.call;
  std::vector<model::Source>& sources = steps_[thread.call].sources;
  for (const model::Source& each : read_from) {
    if (each.step != thread.call && std::ranges::count(sources, each.step, &model::Source::step) == 0)
      sources.push_back(each);
  }
}

void Recorder::repeat_event(EventId event) {
  const std::uint32_t step = step_of_event(event);
  if (step != none && progress().call != step) ++steps_[step].turns;
  // Remember the step until the next call, so that a call of several events counts as one turn.
  progress().call = step;
}

void Recorder::finish_atomic() {
  if (open_step() == nullptr) return;
  const Graph& graph = *engine().graph;
  const Event& last = graph[running().last_event];
  Step& step = steps_[commit(progress())];
  step.order = last.order;
  step.kind = StepKind::Fence;
  if (!is_access(last)) return;
  const Event& first = last.paired_read == none ? last : graph[last.paired_read];
  const bool reads = is_read(first) && !first.merges;
  step.kind = is_read(last) ? StepKind::Load : reads ? StepKind::Update : StepKind::Store;
  const auto text_of = [&](Value whole) {
    const model::ByteSet bytes = bytes_of(last);
    return value_text((whole & model::bits_of(bytes)) >> 8 * std::countr_zero(bytes), step.place->size);
  };
  if (is_write(last)) step.written = text_of(last.value);
  if (reads) step.read = text_of(graph.value_seen(first));
  if (!is_read(last)) return;
  for (const EventId later : graph.writes_to(last.location).subspan(graph.position_of(last))) {
    const bool is_missed =
        (bytes_of(graph[later]) & bytes_of(last)) != 0 && graph[later].thread != last.thread;
    if (is_missed && step_of_event(later) != none) step.missed = step_of_event(later);
  }
}

void Recorder::open_touch() {
  progress().is_touching = true;
  progress().touch_sources.clear();
}

void Recorder::close_touch() { progress().is_touching = false; }

std::uint32_t Recorder::open_mpi_call(std::string_view name) {
  if (is_surveying_) return none;
  close_call();
  Progress& thread = progress();
  std::uint32_t& step = thread.mpi_calls.try_emplace(call_context(), none).first->second;
  if (step != none && (running().loops.is_skipping() || steps_.size() >= most_steps_without_events)) {
    ++steps_[step].turns;
  } else {
    step = append(new_step(StepKind::Call, name));
  }
  return thread.mpi_call = step;
}

// A call that has waited for a later step moves to where it returns, so that every source is earlier.
void Recorder::close_mpi_call() {
  if (is_surveying_) return;
  close_call();
  const std::uint32_t call = std::exchange(progress().mpi_call, none);
  const auto is_later = [&](const model::Source& source) { return source.step > call; };
  if (call == none || callers_[call] != none || std::ranges::none_of(steps_[call].sources, is_later)) return;
  const std::uint32_t moved = append(steps_[call]);
  callers_[call] = moved;
}

void Recorder::add_fault(model::Fault fault, std::string_view detail) {
  if (is_surveying_) return;
  constexpr std::array<std::string_view, 6> names{"crash",        "restart",     "error",
                                                  "interruption", "full device", "time-out"};
  Step step = new_step(StepKind::Fault, names[static_cast<std::size_t>(fault)]);
  step.detail = detail;
  Progress& thread = progress();
  const bool is_in_call =
      thread.pending && thread.pending->site == step.site && thread.pending->detail.empty();
  if (is_in_call && fault == model::Fault::Crash) {
    if (detail.find(" this ") == std::string_view::npos)
      step.detail += " before this " + thread.pending->operation;
    step.place = thread.pending->place;
    thread.pending.reset();
  }
  if (!is_in_call) commit(thread);
  append(std::move(step));
}

void Recorder::add_spurious(std::string_view what) {
  if (is_surveying_) return;
  Step step = new_step(StepKind::Fault, "spurious");
  step.detail = what;
  commit(progress());
  append(std::move(step));
}

std::uint32_t Recorder::add_failure(model::BugKind kind, std::string_view message) {
  if (is_surveying_) return none;
  Progress& thread = progress();
  Step step = new_step(StepKind::Failure, kind == model::BugKind::Unsupported ? "unsupported" : "failure");
  step.detail = message;
  if (thread.is_touching) step.sources = thread.touch_sources;
  // Drop the pending step of the access that failed, since it did not happen.
  if (thread.pending && thread.pending->site == step.site && thread.pending->detail.empty())
    thread.pending.reset();
  close_call();
  return thread.call = append(std::move(step));
}

std::uint32_t Recorder::step_of(ThreadId thread) {
  if (is_surveying_) return none;
  const std::uint32_t call = commit(progress_[thread]);
  return call != none ? call : progress_[thread].last;
}

std::uint32_t Recorder::step_of_event(EventId event) const {
  return event < event_steps_.size() ? event_steps_[event] : none;
}

Step Recorder::new_step(StepKind kind, std::string_view operation) {
  return {running().id,
          kind,
          std::string(operation),
          {},
          is_folded() ? model::Site() : symbols_.site(stopped_thread())};
}

Step* Recorder::open_step() {
  if (is_surveying_ || running().loops.is_skipping()) return nullptr;
  Progress& thread = progress();
  if (thread.pending) return &*thread.pending;
  return thread.call == none ? nullptr : &steps_[thread.call];
}

std::uint32_t Recorder::append(Step step) {
  pick_up_written_value();
  callers_.push_back(progress_[step.lane].mpi_call);
  steps_.push_back(std::move(step));
  return progress_[steps_.back().lane].last = static_cast<std::uint32_t>(steps_.size() - 1);
}

std::uint32_t Recorder::commit(Progress& thread) {
  if (thread.pending) thread.call = append(*std::exchange(thread.pending, std::nullopt));
  return thread.call;
}

void Recorder::close_call() {
  pick_up_written_value();
  Progress& thread = progress();
  if (steps_.size() >= most_steps_without_events) thread.pending.reset();
  commit(thread);
  thread.call = none;
}

void Recorder::mark_synchronisation() {
  if (steps_.empty()) return;
  const Graph& graph = *engine().graph;
  for (ThreadId thread = 0; thread < graph.thread_bound(); ++thread) {
    bool fence_follows = false;
    const std::span<const EventId> events = graph.events_of(thread);
    for (auto id = events.rbegin(); id != events.rend(); ++id) {
      const Event& event = graph[*id];
      fence_follows = fence_follows || (event.kind == EventKind::Fence && acquires(event.order));
      if (!is_read(event) || step_of_event(*id) == none || !(fence_follows || acquires(event.order)))
        continue;
      graph.for_each_source(event, [&](EventId write) {
        for (model::Source& source : steps_[step_of_event(*id)].sources)
          source.synchronises |= source.step == step_of_event(write) && heads_release_sequence(graph, write);
      });
    }
  }
}

}  // namespace shmcheck::sim
