// Tasks that could tell which thread runs them.
//
// Each deferred task has a thread of its own, so that one execution shows the races of all its schedules. But
// a task may use its thread's number or threadprivate data, and two tasks of one thread do not race on those.
// Once a run has seen that, a task must take the seat of a member that is at a scheduling point.
#include "shmcheck/sim/api/optional_choices.hpp"
#include "shmcheck/sim/models/openmp/openmp.hpp"
#include "shmcheck/sim/models/openmp/tasks.hpp"

namespace shmcheck::sim::openmp {
namespace {

constexpr ChoiceKey seats_key = 0x5ea75;

// A seat holds one of these, or `open_below` the thread of the task that is suspended there.
constexpr Value occupied = 0;
constexpr Value open_to_all = 1;
Value open_below(ThreadId thread) { return Value{thread} + 2; }

Value offer_to(Takers takers) { return takers == Takers::All ? open_to_all : open_below(thread_key()); }

/// With one member, tasks that ran side by side would race where no real ones can.
bool has_seats(const Team& team) { return team.level != 0 && (team.size() == 1 || is_offered(seats_key)); }

/// The standard's scheduling constraint for tied tasks.
bool admits(Value seat, const Task& task) {
  for (const Task* above = task.parent; above != nullptr; above = above->parent) {
    if (seat == open_below(above->thread)) return true;
  }
  return seat == open_to_all;
}

/// Returns what the seat held, or `occupied` if it was not taken.
Value try_seat(Cell& seat, ValueTest is_open) {
  const Value found = update(seat, Order::Acquire, [&](Value held) {
    return is_open(held) ? std::optional(occupied) : std::nullopt;
  });
  return is_open(found) ? found : occupied;
}

}  // namespace

const Member& reveal_member() {
  const Task& task = current_task();
  if (task.is_apart && task.member->team->size() > 1) require_choice(seats_key);
  return *task.member;
}

std::uint64_t thread_locals_of_task() {
  const Task* task = current_task_if_any();
  if (task == nullptr || !task->is_apart) return 0;
  require_choice(seats_key);
  return is_offered(seats_key) ? task->member->thread_locals : 0;
}

void offer_seat(Takers takers) {
  Member& member = *current_task().member;
  if (has_seats(*member.team)) store(member.seat, offer_to(takers), Order::Release);
}

void take_seat_back(Takers takers) {
  Member& member = *current_task().member;
  if (!has_seats(*member.team)) return;
  const Value offer = offer_to(takers);
  await([&] { return try_seat(member.seat, [&](Value held) { return held == offer; }) != occupied; });
}

Value take_any_seat(Task& task) {
  Team& team = *task.member->team;
  if (!has_seats(team)) {
    assume("Each OpenMP task has a thread to itself, so none waits for a thread of its team to be free.");
    return occupied;
  }
  const std::uint32_t first = team.size() == 1 ? 0 : choose(team.size());
  Value found = occupied;
  await([&] {
    for (std::uint32_t tried = 0; tried < team.size() && found == occupied; ++tried) {
      task.member = &team.members[(first + tried) % team.size()];
      found = try_seat(task.member->seat, [&](Value held) { return admits(held, task); });
    }
    return found != occupied;
  });
  describe("(as thread {})", task.member->number);
  return found;
}

void leave_seat(const Task& task, Value found) {
  if (found != occupied) store(task.member->seat, found, Order::Release);
}

}  // namespace shmcheck::sim::openmp
