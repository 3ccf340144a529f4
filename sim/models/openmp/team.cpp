// Parallel regions and barriers. Each member writes a cell of its own, so their order adds no executions.
#include "shmcheck/sim/models/openmp/team.hpp"

#include <cstdlib>
#include <cstring>

#include "shmcheck/sim/api/program.hpp"
#include "shmcheck/sim/models/libc/libc.hpp"
#include "shmcheck/sim/models/openmp/tasks.hpp"
#include "shmcheck/sim/models/openmp/workers.hpp"
#include "shmcheck/sim/models/pthread/misuse.hpp"

namespace shmcheck::sim::openmp {
namespace {

enum Arrival : std::uint8_t { AtBarrier = 1, AtEnd };

ThreadLocal<Task*> own_task;
ThreadLocal<std::uint32_t> constructs_begun;

std::optional<std::uint32_t> number_in_variable(std::string_view name) {
  const char* value = libc::find_variable(name, "OpenMP");
  if (value == nullptr) return std::nullopt;
  char* end = nullptr;
  const unsigned long number = std::strtoul(value, &end, 10);
  if (end == value || *end != '\0' || number > max_threads) unsupported(text("{}={}", name, value));
  return static_cast<std::uint32_t>(number);
}

Settings settings_of_environment() {
  for (const char* name : {"OMP_SCHEDULE", "OMP_NESTED", "OMP_THREAD_LIMIT", "OMP_CANCELLATION"}) {
    if (libc::find_variable(name, "OpenMP") != nullptr) unsupported(text("the variable {}", name));
  }
  return {number_in_variable("OMP_NUM_THREADS").value_or(0),
          number_in_variable("OMP_MAX_ACTIVE_LEVELS").value_or(1)};
}

Team& make_team(std::uint32_t size) {
  Team& team = make<Team>();
  team.members.reserve(size);
  for (std::uint32_t number = 0; number < size; ++number) team.members.push_back({&team, number});
  return team;
}

/// Member 0 returns once all have arrived, with their tasks done. The others return at once.
void arrive(Member& member, Arrival arrival) {
  await_all_tasks();
  Team& team = *member.team;
  const std::uint32_t barrier = ++member.barriers;
  const Value own = Value{member.constructs} << 8 | arrival;
  if (member.number != 0)
    return store(team.cell(Team::Use::Arrival, barrier, member.number), own, Order::Release);
  for (std::uint32_t peer = 1; peer < team.size(); ++peer) {
    const Value other = await_once(team.cell(Team::Use::Arrival, barrier, peer));
    if (other != own) {
      end_with_misuse(static_cast<std::uint8_t>(other) != arrival ? "omp barrier" : "a worksharing construct",
                      "that only some threads of the team reach");
    }
  }
}

void take_place(Task& task) {
  task.member->thread_locals = program_thread_locals();
  enter_task(task);
}

void run_member(void* implicit_task) {
  Task& task = *static_cast<Task*>(implicit_task);
  take_place(task);
  task.body.run(task.body);
  end_region();
}

}  // namespace

Task* current_task_if_any() { return own_task.get(); }

Task& current_task() {
  if (own_task.get() == nullptr)
    take_place(make<Task>(make_team(1).members.data(), settings_of_environment()));
  return *own_task.get();
}

void enter_task(Task& task) {
  task.thread = thread_key();
  task.suspended = std::exchange(own_task.get(), &task);
}

void leave_task() { own_task.get() = own_task.get()->suspended; }

void begin_construct(std::string_view operation) {
  begin_call(operation, Visibility::Observes, {++constructs_begun.get()});
  note_private_change();
}

std::uint32_t default_team_size() {
  if (const std::uint32_t threads = current_task().settings.threads) return threads;
  assume("An OpenMP team of no stated size has 2 threads. `--env OMP_NUM_THREADS=N` gives it more.");
  return 2;
}

void begin_region(std::uint32_t threads, const Body& body, const std::optional<Loop>& loop) {
  const Task& encountering = current_task();
  const Team& outer = *encountering.member->team;
  const bool may_be_active = outer.active_level < encountering.settings.max_active_levels;
  const std::uint32_t size = !may_be_active ? 1 : threads != 0 ? threads : default_team_size();
  begin_construct("omp parallel");
  assume("The lanes of an OpenMP `simd` loop are one thread, and `schedule(auto)` is the compiler's choice.");
  if (size > max_threads) unsupported(text("an OpenMP team of {} threads", size));
  describe("({} thread{})", size, size == 1 ? "" : "s");
  Team& team = make_team(size);
  team.level = outer.level + 1;
  team.active_level = outer.active_level + (size > 1 ? 1 : 0);
  for (Member& member : team.members) {
    if (loop) std::tie(member.loop, member.constructs) = std::pair(*loop, 1);
  }
  // Its thread-locals are those of the task that meets the region.
  const std::uint64_t thread_locals = encountering.member->thread_locals;
  for (Member& member : team.members) {
    Task& task = make<Task>(&member, encountering.settings);
    task.body = body;
    if (member.number != 0) {
      hand_over(worker_for_member(team.level, member.number), run_member, &task);
    } else {
      task.is_apart = encountering.is_apart;
      member.thread_locals = thread_locals;
      enter_task(task);
    }
  }
}

void end_region() {
  begin_construct("end of omp parallel");
  Member& member = *current_task().member;
  offer_seat(Takers::All);
  arrive(member, AtEnd);
  leave_task();
}

void call_outlined(const Body& body) { call_program(body.function, body.argument); }

void run_region(const void* function, std::uint64_t data, std::uint32_t threads,
                const std::optional<Loop>& loop) {
  const Body body{call_outlined, function, data};
  begin_region(threads, body, loop);
  call_outlined(body);
  end_region();
}

void barrier() {
  begin_construct("omp barrier");
  if (current_task().parent != nullptr) end_with_misuse("omp barrier", "in a task");
  Member& member = *current_task().member;
  offer_seat(Takers::All);
  arrive(member, AtBarrier);
  Cell& departure = member.team->cell(Team::Use::Departure, member.barriers);
  if (member.team->size() > 1)
    member.number == 0 ? store(departure, 1, Order::Release) : void(await_once(departure));
  take_seat_back(Takers::All);
}

}  // namespace shmcheck::sim::openmp
