// Threads that are alike; compare SPORE (Kokologiannakis, Marmanis and Vafeiadis, PLDI 2024).
//
// In any execution, rename a team's threads in the order of their first updates. So it is enough to search
// the executions in which each makes its first update, its gate, after the one that was started before it.
// That is a dependency in the graph, and orders no memory.
//
// Renaming must not change what happens before what. So each thread knows only as much of its parent as the
// first does, and a joiner knows nothing of any until it has joined them all.
#include <algorithm>
#include <cstring>

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/api/threads.hpp"
#include "shmcheck/sim/run/core/events.hpp"
#include "shmcheck/sim/run/core/known_ends.hpp"
#include "shmcheck/sim/run/core/scheduler.hpp"
#include "shmcheck/sim/run/reductions/teams.hpp"

namespace shmcheck::sim {
namespace {

/// With fewer, checking their addresses costs more than symmetry saves.
constexpr std::uint32_t least_team = 3;

Team* symmetric_team_of(const Thread& thread) {
  const Member* member = thread.reductions.member;
  return member != nullptr && member->team->is_symmetric ? member->team : nullptr;
}

Team& team_for(const ThreadStart& start, std::span<const std::byte> owned) {
  const Thread& self = running();
  const std::uint32_t other_events = self.executed - self.reductions.spawn_events;
  for (Team* team : engine().reductions.teams) {
    if (team->parent == self.id && team->other_events == other_events &&
        team->start.routine == start.routine && std::ranges::equal(team->owned, owned) &&
        (!owned.empty() || team->start.argument == start.argument))
      return *team;
  }
  const Subject subject = subject_of(Reduction::Symmetry, start.routine);
  const std::string_view copy =
      owned.empty() ? "" : keep_text({reinterpret_cast<const char*>(owned.data()), owned.size()});
  return *engine().reductions.teams.push_back(
      &make<Team>(self.id, other_events, start, std::as_bytes(std::span(copy)), subject, is_marked(subject)));
}

void start_member(void* argument) {
  const Member& member = *static_cast<const Member*>(argument);
  if (member.team->is_symmetric && member.previous != nullptr)
    run_ghost_read(Order::Acquire, true, [&] { return (*member.team->members.begin())->start; });
  member.body(member.argument);
}

/// The parent wrote these bytes after the first thread had started, but no other thread will use them.
void forget_accesses(AddressRange bytes) {
  engine().shadow.for_each_word(address_identity(layout::pointer(bytes.begin)), bytes.end - bytes.begin,
                                [](std::uint64_t /*word*/, std::uint32_t& history) { history = none; });
}

/// The alike thread that was handed this byte, or null.
const Member* member_handed(std::uint64_t address) {
  if (!layout::is_in_a_slot(address) || !layout::heap.holds(layout::offset_of(address))) return nullptr;
  for (const Team* team : engine().reductions.teams) {
    if (!team->is_symmetric || team->owned.empty() || team->parent != layout::slot_of(address)) continue;
    for (const Member* member : team->members) {
      if (member->owned.contains(address)) return member;
    }
  }
  return nullptr;
}

bool has_joined_only_some(const Team& team) { return team.joiner != none && team.joined != team.size; }

bool has_acted_between_joins(const Team& team) {
  const Thread& joiner = engine().thread(team.joiner);
  return joiner.executed - joiner.reductions.join_events != team.events_before_joins;
}

}  // namespace

ThreadId spawn_alike_thread(void (*body)(void*), void* argument, const ThreadStart& start) {
  if (!may_reduce(subject_of(Reduction::Symmetry, start.routine))) return spawn_thread(body, argument);
  finish_pending_access();
  running().loops.stop_skipping();
  const AddressRange owned{start.argument, start.argument + start.owned_bytes};
  Team& team = team_for(start, {layout::pointer(owned.begin), start.owned_bytes});
  const Member* previous = team.size == 0 ? nullptr : team.members.end()[-1];
  Member& member =
      *team.members.push_back(&make<Member>(&team, previous, owned, none, none, Cell(), body, argument));
  ++team.size;
  const bool follows = team.is_symmetric && previous != nullptr;
  if (team.is_symmetric) engine().reductions.used.add(Reduction::Symmetry);
  if (follows && start.owned_bytes != 0) forget_accesses(owned);

  member.thread = spawn_thread_with(follows ? Order::Relaxed : Order::Release, start_member, &member);
  member.start = running().last_event;
  ++running().reductions.spawn_events;
  ThreadReductions& started = engine().thread(member.thread).reductions;
  started.member = &member;
  started.is_before_gate = true;
  return member.thread;
}

[[gnu::noinline]] void enter_gate() {
  const Member& member = *running().reductions.member;
  if (!member.team->is_symmetric) {
    if (member.team->size >= least_team) mark(member.team->subject);
  } else if (member.previous != nullptr) {
    if (member.previous->gate.latest == none) hold_until(member.previous->gate);
    run_link(member.previous->gate);
  }
}

[[gnu::noinline]] void leave_gate() {
  Thread& self = running();
  self.reductions.is_before_gate = false;
  self.reductions.member->gate.latest = self.last_event;
}

Join begin_join(ThreadId thread, const Patience& patience) {
  Thread& self = running();
  const bool may_be_alike = thread != none && may_reduce(Reduction::Symmetry) && !self.loops.is_dry();
  Team* team = may_be_alike ? symmetric_team_of(engine().thread(thread)) : nullptr;
  const bool is_alike = team != nullptr && team->size != 1;
  if (is_alike) {
    self.loops.stop_skipping();
    if (team->joiner == none) {
      team->joiner = self.id;
      team->events_before_joins = self.executed - self.reductions.join_events;
    }
    if (team->joiner != self.id || has_acted_between_joins(*team) || patience.deadline_ns)
      refuse(team->subject);
  }
  return {thread, is_alike ? Order::Relaxed : Order::Acquire, patience.deadline_ns ? none : self.executed};
}

void finish_join(const Join& join, const Cell& end, std::uint64_t result) {
  if (join.order == Order::Relaxed) {
    Member& joined = *engine().thread(join.thread).reductions.member;
    Team& team = *joined.team;
    joined.end = end.latest;
    if (std::exchange(team.result, result) != result && team.joined != 0) refuse(team.subject);
    if (++team.joined == team.size) {
      for (const Member* member : team.members)
        run_ghost_read(Order::Acquire, true, [&] { return member->end; });
    }
  }
  if (join.events != none) running().reductions.join_events += running().executed - join.events;
  count_known_ends();
}

void tell_apart(ThreadId thread) {
  if (thread == none) return;
  if (const Team* team = symmetric_team_of(engine().thread(thread))) refuse(team->subject);
}

void note_own_identity() { tell_apart(running().id); }

void note_lent_frame_returned() {
  for (const Team* team : engine().reductions.teams) {
    if (has_joined_only_some(*team) && team->joiner == running().id) refuse(team->subject);
  }
}

bool is_handed_over(std::uint64_t address) {
  return symmetric_team_of(running()) != nullptr && running().reductions.member->owned.contains(address);
}

std::uint32_t owner_among_alike(std::uint64_t value) {
  const Engine& state = engine();
  if (!layout::is_in_a_slot(value) || layout::slot_of(value) >= state.thread_bound) return none;
  if (symmetric_team_of(state.thread(layout::slot_of(value))) != nullptr) return layout::slot_of(value);
  const Member* member = member_handed(value);
  return member == nullptr ? none : member->thread;
}

void note_use_of(std::uint64_t address) {
  const Member* member = member_handed(address);
  if (member != nullptr && member != running().reductions.member) refuse(member->team->subject);
}

void note_pointer_from_afar(std::uint64_t value) {
  if (const Member* member = member_handed(value)) refuse(member->team->subject);
}

void note_computed_from(Value first, Value second) {
  const auto is_owned = [](Value value) {
    return owner_among_alike(static_cast<std::uint64_t>(value)) != none;
  };
  if (engine().reductions.checks_addresses && (is_owned(first) || is_owned(second)))
    missed_limits().refused.add(Reduction::Symmetry);
}

void judge_teams() {
  for (const Team* team : engine().reductions.teams) {
    if (has_joined_only_some(*team) && has_acted_between_joins(*team)) refuse(team->subject);
  }
}

}  // namespace shmcheck::sim
