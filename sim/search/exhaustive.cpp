#include "shmcheck/sim/search/exhaustive.hpp"

#include <algorithm>
#include <bit>

#include "shmcheck/sim/base/archive.hpp"
#include "shmcheck/sim/run/waiting/cuts.hpp"

namespace shmcheck::sim {

void Exhaustive::restart() {
  graph_.clear();
  ways_.clear();
  withdrawn_.clear();
  tails_used_ = 0;
  unchanged_ = first_fresh_ = 0;
  forced_ = runs_ahead_ = none;
  is_blocked_ = false;
}

std::uint32_t Exhaustive::look_ahead_limit_for(std::uint32_t turn_bound) {
  constexpr std::uint64_t calls_per_turn = 1 << 14;
  return static_cast<std::uint32_t>(std::clamp<std::uint64_t>(std::bit_floor(turn_bound * calls_per_turn),
                                                              RunPlan::least_look_ahead_limit, 1U << 30));
}

RunPlan Exhaustive::begin_run() {
  if (is_blocked_) return {.kind = RunPlan::Kind::Search, .is_blocked = true};
  return {.kind = RunPlan::Kind::Search,
          .may_teach = true,
          .unchanged = std::exchange(unchanged_, none),
          .most_unchanged = none,
          .turn_bound = turn_bound_,
          .look_ahead_limit = look_ahead_limit_for(turn_bound_),
          .reductions = reductions_};
}

// The engine has learnt something, so a read that was marked as a stale wait must be run after all.
void Exhaustive::start_over() {
  for (Way& way : ways_) {
    if (way.kind == Way::Kind::StaleWait) way.kind = Way::Kind::Decide;
  }
}

// Only a write that does not depend on the missed write can revisit or drop the waiter's read. So threads
// that depend on the missed write go last, and once only they are left, the execution yields nothing new.
ThreadId Exhaustive::schedule(const Threads& threads) {
  if (runs_ahead_ != none && !threads.is_past_bound(runs_ahead_)) runs_ahead_ = none;
  if (runs_ahead_ != none) {
    const Readiness readiness = threads.readiness(runs_ahead_);
    // The loop that runs ahead needs a peer after all.
    if (readiness != Readiness::Yielding && readiness != Readiness::Ready) threads.give_up();
    return runs_ahead_;
  }
  if (const ThreadId due = threads.due(); due != none) {
    const Way expire{Way::Kind::Expire, graph_.size() - 1, due};
    if (ways_.empty() || ways_.back().kind != expire.kind || ways_.back().event != expire.event)
      ways_.push_back(expire);
  }
  const EventId missed = threads.missed_write();
  ThreadId first = none;
  ThreadId hopeless = none;
  for (ThreadId thread = threads.next_to_run(0); thread != none; thread = threads.next_to_run(thread + 1)) {
    const std::span<const EventId> past = graph_.events_of(thread);
    if (!past.empty() && follows(past.back(), missed)) {
      hopeless = std::min(hopeless, thread);
    } else if (!threads.would_wait(thread) && !withdrawn_.contains(graph_, thread)) {
      return thread;
    } else {
      first = std::min(first, thread);
    }
  }
  // Run a hopeless thread after all if a stalled thread may be polling for it, or a held one must follow it.
  for (ThreadId thread = 0; first == none && hopeless != none && thread < threads.bound(); ++thread) {
    const Readiness readiness = threads.readiness(thread);
    if (readiness == Readiness::Stalled || readiness == Readiness::Held) first = hopeless;
  }
  if (first != none) forced_ = graph_.size();
  // A yielding loop gets no further turn in a blocked execution, so add a way in which it runs ahead.
  const bool is_blocked = first == none && threads.is_blocked();
  for (ThreadId thread = 0; is_blocked && thread < threads.bound(); ++thread) {
    if (threads.is_past_bound(thread) && threads.readiness(thread) == Readiness::Yielding)
      add_way_to_run_ahead(graph_.events_of(thread).back(), graph_.size());
  }
  return first;
}

void Exhaustive::add_way_to_run_ahead(EventId last, EventId end) {
  const EventId frozen = graph_.frozen_bound();
  const bool is_first_cut =
      frozen == 0 || graph_[frozen - 1].thread != graph_[last].thread || !is_access(graph_[frozen - 1]);
  if (is_first_cut && Revisits::may_drop_all_but_past_of(graph_, last, end)) {
    note_cut(Cut::Turns);
    ways_.push_back({Way::Kind::RunAhead, end - 1, last});
  }
}

bool Exhaustive::withdraws_turn(EventId first) {
  if (first < std::max(first_fresh_, graph_.frozen_bound()) || first == forced_ ||
      withdrawn_.was_withdrawn(graph_[first].thread, first))
    return false;
  const auto turn = graph_.events_of(graph_[first].thread).subspan(graph_[first].index);
  const bool is_uninterrupted = turn.size() == graph_.size() - first;
  if (!is_uninterrupted || std::ranges::none_of(turn, [&](EventId id) { return is_access(graph_[id]); }))
    return false;
  while (!ways_.empty() && is_choice(ways_.back()) && ways_.back().event >= first) ways_.pop_back();
  withdrawn_.withdraw(graph_, first);
  return true;
}

Pick Exhaustive::pick(const Decision& decision) {
  const Event& event = graph_[decision.event];
  if (event.in_place && is_read(event)) return 0;
  if (decision.restraint != Restraint::None || event.kind == EventKind::Loop) [[unlikely]] {
    if (event.freezes) return 0;
    if (event.kind == EventKind::Loop) {
      const bool is_within_bound =
          decision.restraint == Restraint::None && decision.question.turns < turn_bound_;
      return is_within_bound ? LoopPlan::Skip : LoopPlan::Probe;
    }
    return pick_first_way(decision);
  }
  if (event.awaited || (is_access(event) && graph_.is_first_access(decision.event))) return 0;
  if (is_write(event) && !follows(decision.event, decision.missed_write)) {
    for (const EventId read : revisits_.readers(graph_))
      ways_.push_back({Way::Kind::Revisit, decision.event, read});
  }
  decision.allowed(allowed_, stalest_pick(event));
  if (allowed_.empty()) return none;
  for (const Pick other : std::span(allowed_).subspan(1)) {
    if (is_read(graph_[decision.event])) {
      add_read_way(decision, other);
    } else {
      ways_.push_back({Way::Kind::Decide, decision.event, other});
    }
  }
  return allowed_.front();
}

// Kernel accesses have one order, and alike threads are named by that. So none reads from before its link.
Pick Exhaustive::stalest_pick(const Event& event) const {
  if (!event.kernel || !event.exclusive) return none;
  const Event& link = graph_[graph_.events_of(event.thread)[event.index - 1]];
  if (link.kind != EventKind::Link) return none;
  const Event& gate = graph_[link.source];
  const bool is_rival = gate.kernel && is_write(gate) && gate.location == event.location;
  return is_rival ? graph_.last_position(event.location) - gate.position : none;
}

// Past the bound, a cut is noted only if the event has another way. A loop that no peer touches stays exact.
Pick Exhaustive::pick_first_way(const Decision& decision) {
  const Event& event = graph_[decision.event];
  const bool revisits = is_write(event) && !revisits_.readers(graph_).empty();
  decision.allowed(allowed_, 1);
  const bool has_other_ways = revisits || allowed_.size() > 1;
  if (has_other_ways && decision.restraint != Restraint::Confirming) note_cut(Cut::Turns);
  if (allowed_.empty()) return none;
  if (has_other_ways && is_access(event) && decision.restraint == Restraint::PastBound)
    add_way_to_run_ahead(graph_.events_of(event.thread)[event.index - 1], decision.event);
  // No revisit will show this event to a waiter. Freezing the graph gives the waiter another turn instead.
  if ((has_other_ways && is_access(event)) || runs_ahead_ != none ||
      decision.restraint == Restraint::Confirming)
    graph_.freeze();
  return allowed_.front();
}

void Exhaustive::add_read_way(const Decision& decision, Pick pick) {
  const Event& read = graph_[decision.event];
  const model::Position position = graph_.last_position(read.location) - pick;
  if (follows(graph_.write_at(read.location, position), decision.missed_write)) return;
  const Value value = graph_.value_at(read.location, position);
  const auto holds = [&](const ValueTest* test) { return test != nullptr && (*test)(value); };
  // Most loads are no waits, so the trials seldom pay unless a load has many ways.
  constexpr Pick many_ways = 8;
  const bool is_tried = decision.question.is_run_costly || pick >= many_ways;
  if (holds(decision.question.leaves_waiting) || (is_tried && holds(decision.question.would_wait)))
    return ways_.push_back({Way::Kind::StaleWait, decision.event, pick});
  const Event& next_write = graph_[graph_.write_at(read.location, position + 1)];
  const bool has_rival = decision.question.modification != nullptr && next_write.paired_read != none;
  const std::optional<Value> written = has_rival ? (*decision.question.modification)(value) : std::nullopt;
  if (!written) return ways_.push_back({Way::Kind::Decide, decision.event, pick});
  if (!graph_.depends_on(graph_.events_of(read.thread)[read.index - 1], next_write))
    ways_.push_back({Way::Kind::Displace, decision.event, pick, *written});
}

bool Exhaustive::advance() {
  while (!ways_.empty()) {
    const Way way = ways_.back();
    ways_.pop_back();
    is_blocked_ = way.kind == Way::Kind::StaleWait;
    if (is_blocked_) return true;
    if (way.kind == Way::Kind::Restore) {
      tails_used_ = way.operand;
      graph_.set_tail(tails_[way.operand]);
      unchanged_ = std::min(unchanged_, tails_[way.operand].first);
      continue;
    }
    graph_.truncate(way.event + 1);
    runs_ahead_ = none;
    unchanged_ = std::min(unchanged_, way.event);
    if (way.kind == Way::Kind::Revisit) {
      revisit(way.operand);
      continue;
    }
    if (way.kind == Way::Kind::Expire) {
      graph_.add({.value = static_cast<Value>(Wake::Deadline), .kind = EventKind::Expiry, .freezes = true},
                 way.operand);
    } else if (way.kind == Way::Kind::RunAhead) {
      run_ahead(way.operand);
    } else {
      graph_.decide(way.event, way.operand);
    }
    if (way.kind == Way::Kind::Displace) {
      displace(way);
      continue;
    }
    withdrawn_.forget_from(unchanged_);
    first_fresh_ = graph_.size();
    forced_ = none;
    return true;
  }
  return false;
}

// Two RMWs read one write, which is inconsistent until the revisit. So the write is added without a run.
void Exhaustive::displace(const Way& way) {
  const Event& read = graph_[way.event];
  // A kernel update's read was made relaxed if it failed on the value that it read first.
  if (read.kernel) graph_.set_order(way.event, read.success_order);
  const EventId rival = graph_.write_at(read.location, graph_.position_of(read) + 1);
  const EventId write = graph_.add_write(
      {.value = way.written,
       .paired_read = way.event,
       .slept_ms = std::max(read.slept_ms, read.source == none ? 0 : graph_[read.source].slept_ms),
       .kind = EventKind::Write,
       .order = read.order,
       .kernel = read.kernel,
       .untouched = read.untouched},
      read.thread, read.location);
  for (const EventId reader : revisits_.readers(graph_)) {
    if (reader < rival) ways_.push_back({Way::Kind::Revisit, write, reader});
  }
}

void Exhaustive::keep_tail_from(EventId first) {
  if (ways_.empty() || ways_.back().event + 1 <= first) return;
  if (tails_used_ == tails_.size()) tails_.emplace_back();
  graph_.copy_tail(first, ways_.back().event + 1, tails_[tails_used_]);
  ways_.push_back({Way::Kind::Restore, first - 1, tails_used_++});
}

void Exhaustive::run_ahead(EventId last) {
  runs_ahead_ = graph_[last].thread;
  EventId first = graph_.frozen_bound();
  while (graph_.depends_on(last, graph_[first])) ++first;
  first = graph_.closed_size(first);
  keep_tail_from(first);
  graph_.keep_past_of(last, first);
  unchanged_ = std::min(unchanged_, first);
}

void Exhaustive::revisit(EventId read) {
  const EventId first = graph_.closed_size(read);
  keep_tail_from(first);
  graph_.revisit(read, first);
  unchanged_ = std::min(unchanged_, read);
  const EventId write = graph_.size() - 1;
  allowed_.clear();
  consistency_.allowed_places(graph_, write, read, none, allowed_);
  for (const Pick place : allowed_) ways_.push_back({Way::Kind::Decide, write, place});
}

std::size_t Exhaustive::keep_one(Random& random) {
  const auto count = static_cast<std::size_t>(std::ranges::count_if(ways_, is_choice));
  if (count == 0) return 0;
  const std::size_t kept = random.below(count);
  std::size_t seen = 0;
  std::erase_if(ways_, [&](const Way& way) { return is_choice(way) ? seen++ != kept : seen <= kept; });
  return count;
}

std::vector<std::byte> Exhaustive::give_work() {
  const auto next = ways_.empty() ? ways_.end() : std::find_if(ways_.begin() + 1, ways_.end(), is_choice);
  if (next == ways_.end()) return {};
  Graph graph = graph_;
  for (auto way = ways_.rbegin(); way != ways_.rend(); ++way) {
    if (!is_choice(*way)) graph.set_tail(tails_[way->operand]);
  }
  const Way way = ways_.front();
  ways_.erase(ways_.begin(), next);
  model::Tail whole;
  graph.copy_tail(0, way.event + 1, whole);
  return Archive::write(way, whole.width, whole.events, whole.clocks, whole.initial_values);
}

void Exhaustive::take_work(std::span<const std::byte> work) {
  restart();
  model::Tail whole;
  Archive::read(work, ways_.emplace_back(), whole.width, whole.events, whole.clocks, whole.initial_values);
  graph_.set_tail(whole);
}

}  // namespace shmcheck::sim
