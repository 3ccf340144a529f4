// Notes the lines that are reached, and judges from the graph whether they met another thread.
//
// An access meets a thread if both use its location, one of them writing, and the two run at the same time:
// that thread makes some access that happens neither before nor after the call. So the order in which a
// search happens to run the threads does not matter.
#include "shmcheck/model/records/coverage.hpp"

#include "shmcheck/sim/api/atomics.hpp"
#include "shmcheck/sim/run/core/reductions.hpp"
#include "shmcheck/sim/run/recording/recorder.hpp"

namespace shmcheck::sim {
namespace {

/// Marks the line of the running thread's call as reached. Null if it is not one that counts.
model::LineCoverage* reach_line(std::uint64_t context, std::string_view operation, CallSort sort) {
  Engine& state = engine();
  const auto [entry, is_new] = state.lines.by_context.try_emplace(context);
  if (!is_new) return entry->second;
  // A plain access is an event only because it races.
  const bool counts =
      sort == CallSort::Atomic ? !operation.starts_with("plain") : model::is_synchronising_call(operation);
  if (!counts || state.symbols == nullptr || running().is_in_library) return nullptr;
  const std::optional<model::Caller> caller = state.symbols->caller(stopped_thread());
  if (!caller) return nullptr;
  model::LineCoverage& line = state.lines.coverage[caller->line];
  if (!std::exchange(line.reached, true)) line.function = caller->function;
  return entry->second = &line;
}

void add_visit(std::uint64_t context, model::LineCoverage* line, std::uint32_t call) {
  Engine& state = engine();
  if (line == nullptr || line->met) return state.lines.settle(context);
  state.lines.unmet.insert(line);
  state.line_visits.push_back({line, running().id, running().executed, none, call});
}

class Meetings {
 public:
  explicit Meetings(const Graph& graph) : graph_(graph) {}

  bool meets_another_thread(const Event& event) {
    if (!is_access(event) && event.kind != EventKind::Fence) return false;
    for (ThreadId other = 0; other < graph_.thread_bound(); ++other) {
      if (other != event.thread && runs_beside(event, other) &&
          (!is_access(event) || conflicts(event, other)))
        return true;
    }
    return false;
  }

 private:
  /// A bit for each thread, by its number modulo 64.
  struct Users {
    std::uint64_t all = 0;
    std::uint64_t writers = 0;
  };

  static std::uint64_t bit_of(ThreadId thread) { return std::uint64_t{1} << thread % 64; }

  /// How many events of `thread` happen before the call that makes `event`. What it acquires is left out.
  std::uint32_t known_before(const Event& event, ThreadId thread) const {
    const std::uint32_t index = event.paired_read == none ? event.index : graph_[event.paired_read].index;
    return index <= graph_.first_index(event.thread)
               ? 0
               : graph_.clock(graph_.event_at(event.thread, index - 1))[thread];
  }

  /// A thread that is only starting, or making system calls, does not yet run beside an atomic access.
  bool runs_beside(const Event& event, ThreadId other) const {
    for (const EventId id : graph_.events_from(other, known_before(event, other))) {
      if (known_before(graph_[id], event.thread) > event.index) break;
      if (is_access(graph_[id]) && (event.kernel || !graph_[id].kernel)) return true;
    }
    return false;
  }

  bool conflicts(const Event& access, ThreadId other) {
    if (users_.empty()) find_users();
    const Users users = users_[access.location];
    return ((is_write(access) ? users.all : users.writers) & bit_of(other)) != 0;
  }

  void find_users() {
    users_.resize(graph_.location_count());
    for (EventId id = 0; id < graph_.size(); ++id) {
      const Event& event = graph_[id];
      if (is_access(event)) users_[event.location].all |= bit_of(event.thread);
      if (is_write(event)) users_[event.location].writers |= bit_of(event.thread);
    }
    for_each_word_apart([&](std::span<const model::LocationId> locations) {
      std::uint64_t threads = 0;
      for (const model::LocationId location : locations) threads |= users_[location].writers;
      for (const model::LocationId location : locations) users_[location] = {threads, threads};
    });
  }

  const Graph& graph_;
  std::vector<Users> users_;
};

std::span<const EventId> events_of_visit(const LineVisit& visit) {
  Thread& thread = engine().thread(visit.thread);
  const CallHistory& calls = thread.loops.history();
  std::uint32_t end = std::min(visit.end_event, thread.executed);
  if (visit.call != none) {
    // A very long history forgets its earlier calls.
    if (visit.call >= calls.size() || calls[visit.call].first_event != visit.first_event) return {};
    if (visit.call + 1 < calls.size()) end = calls[visit.call + 1].first_event;
  }
  const std::span<const EventId> events = engine().graph->events_from(visit.thread, visit.first_event);
  return end < visit.first_event || end - visit.first_event > events.size()
             ? std::span<const EventId>()
             : events.first(end - visit.first_event);
}

}  // namespace

[[gnu::cold, gnu::noinline]] void visit_line(std::string_view operation, CallSort sort) {
  // Such a call repeats an earlier one, or is undone.
  if (running().loops.is_skipping()) return;
  const CallHistory& calls = running().loops.history();
  model::LineCoverage* line = reach_line(calls.context(), operation, sort);
  if (engine().is_long && !running().loops.is_watched() && line != nullptr && !line->met) return;
  add_visit(calls.context(), line, calls.size() - 1);
}

void enter_library_line(std::string_view call) {
  const std::uint64_t context = call_context();
  if (!engine().lines.is_settled(context) && !running().loops.is_skipping())
    add_visit(context, reach_line(context, call, CallSort::Other), none);
}

void leave_library_line() {
  const ArenaList<LineVisit>& visits = engine().line_visits;
  for (LineVisit* visit = visits.end(); visit != visits.begin();) {
    if ((--visit)->thread != running().id) continue;
    if (visit->call == none && visit->end_event == none) visit->end_event = running().executed;
    return;
  }
}

void note_eventless_atomic() {
  // The same call may yet be made on shared memory, so this has a key of its own.
  const std::uint64_t key = ~call_context();
  if (engine().lines.is_settled(key)) return;
  reach_line(key, "", CallSort::Atomic);
  engine().lines.settle(key);
}

void judge_line_visits() {
  Engine& state = engine();
  Meetings meetings(*state.graph);
  for (const LineVisit& visit : state.line_visits) {
    if (visit.line->met) continue;
    visit.line->met = std::ranges::any_of(events_of_visit(visit), [&](EventId id) {
      return meetings.meets_another_thread((*state.graph)[id]);
    });
    if (visit.line->met) state.lines.unmet.erase(visit.line);
  }
}

}  // namespace shmcheck::sim
