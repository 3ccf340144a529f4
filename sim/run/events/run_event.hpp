// Runs one event of the running thread: repeats it if the graph has it, or else adds it and has it decided.
#pragma once

#include "shmcheck/sim/api/clock.hpp"
#include "shmcheck/sim/run/core/lag.hpp"
#include "shmcheck/sim/run/core/scheduler.hpp"
#include "shmcheck/sim/run/recording/event_limit.hpp"
#include "shmcheck/sim/run/recording/recorder.hpp"

namespace shmcheck::sim {

inline constexpr Question no_question;

[[gnu::cold]] inline void make_room_for_event() {
  Engine& state = engine();
  const std::uint32_t size = state.graph->size();
  if (events_left() == 0) cut_short(Outcome::TooLong, running());
  if (state.is_overdue()) cut_short(Outcome::Abandoned, running());
  state.event_bound = size + std::min(size + 1, events_left());
  if (state.notes.size() < state.event_bound) state.notes.resize(state.event_bound);
}

[[gnu::noinline]] inline void keep_track_of(Cell& cell) { engine().long_run.cells.push_back(&cell); }

inline EventId repeat_event(EventId id, const Event& event, Cell* cell) {
  const Event& recorded = (*engine().graph)[id];
  if (cell != nullptr && cell->location == none) cell->location = recorded.location;
  const bool same = recorded.kind == event.kind && (cell == nullptr || cell->location == recorded.location) &&
                    (!is_write(event) || event.value == recorded.value);
  if (!same) diverged();
  // Take the time from the graph: a revisit may have dropped the write whose time the waiter woke at.
  if (recorded.slept_ms != 0) sleep_until_ns(recorded.slept_ms * ns_per_ms);
  --engine().unreplayed;
  return id;
}

inline Restraint restraint_of(const Thread& thread) {
  if (engine().confirming_from != none) return Restraint::Confirming;
  return thread.loops.is_past_bound() ? Restraint::PastBound : Restraint::None;
}

/// Selects a specialisation of `add_event` and `run_event`.
enum class Form : std::uint8_t { Read, Write, Other };

template <Form Of>
[[gnu::always_inline]] inline EventId add_event(const Event& event, Cell* cell, const Question& question) {
  Engine& state = engine();
  Graph& graph = *state.graph;
  if (graph.size() >= state.event_bound) [[unlikely]]
    make_room_for_event();
  if (Of != Form::Other && cell->location == none) {
    cell->location = graph.add_location(cell->initial);
    if (state.is_long) keep_track_of(*cell);
  }
  const EventId id = Of == Form::Read    ? graph.add_read(event, running().id, cell->location)
                     : Of == Form::Write ? graph.add_write(event, running().id, cell->location)
                                         : graph.add(event, running().id);
  if (state.has_slept)
    graph.set_slept_ms(
        id, static_cast<std::uint32_t>(std::min<std::uint64_t>(running().slept_ns / ns_per_ms, UINT32_MAX)));
  const Pick pick = state.strategy->pick(
      {graph, state.consistency, question, id, state.missed_write, restraint_of(running())});
  if (pick == none) end_execution(Outcome::Inconsistent);
  if (Of == Form::Write) {
    graph.insert_write(id, graph.last_position(cell->location) - pick);
  } else if (pick != 0) {
    graph.decide(id, pick);
  }
  return id;
}

/// The scheduler must have chosen the running thread; see `get_scheduled`.
template <Form Of>
[[gnu::noinline]] EventId run_event(const Event& event, Cell* cell = nullptr,
                                    const Question& question = no_question) {
  Engine& state = engine();
  Thread& self = running();
  const EventId recorded = recorded_next(self);
  const EventId id =
      recorded == none ? add_event<Of>(event, cell, question) : repeat_event(recorded, event, cell);
  if (Of == Form::Read) {
    const EventId source = (*state.graph)[id].source;
    if (source != none) {
      self.time_ns = std::max(self.time_ns, state.notes[source].time_ns);
      self.slept_ns = std::max(self.slept_ns, state.notes[source].slept_ns);
    }
  }
  state.notes[id] = {self.time_ns, self.slept_ns, false, state.spot};
  ++self.executed;
  ++state.events_run;
  state.run_bound = std::max(state.run_bound, id + 1);
  ++state.progress;
  self.last_event = id;
  self.is_inside_call = true;
  if (state.recorder != nullptr) state.recorder->add_event(id);
  return id;
}

}  // namespace shmcheck::sim
