// Every wait for a task is for a cell that the task writes once, so it adds no executions.
#include "shmcheck/sim/models/openmp/tasks.hpp"

#include "shmcheck/sim/api/judging.hpp"
#include "shmcheck/sim/models/openmp/workers.hpp"

namespace shmcheck::sim::openmp {
namespace {

/// The values of `Task::has_run`.
enum Ending : std::uint8_t { Settled = 1, HasPendingTasks };

Task& make_child(Task& parent, bool is_final) {
  Task& child = make<Task>(parent.member, parent.settings, &parent);
  child.is_final = is_final || parent.is_final;
  child.is_apart = parent.is_apart;
  child.allowance = parent.allowance / static_cast<std::uint32_t>(parent.pending.size() + 2);
  return child;
}

/// Visits the earlier children that a new one must follow. Those before the latest writer precede that.
void for_each_predecessor(const Task& parent, std::span<const Dependence> dependences,
                          FunctionRef<void(Task&)> visit) {
  for (const Dependence& own : dependences) {
    for (auto earlier = parent.dependences_of_children.rbegin();
         earlier != parent.dependences_of_children.rend(); ++earlier) {
      if (earlier->address != own.address) continue;
      if (own.writes || earlier->writes) visit(*earlier->task);
      if (earlier->writes) break;
    }
  }
}

/// Drops the pending tasks for which `has_settled` returns true, which it may wait for.
void collect_pending(FunctionRef<bool(Task&)> has_settled) {
  std::pmr::vector<Task*>& pending = current_task().pending;
  std::size_t kept = 0;
  for (Task* task : pending) has_settled(*task) ? give_back(*task->worker) : void(pending[kept++] = task);
  pending.resize(kept);
}

bool await_settled(Task& task) {
  if (await_once(task.has_run) != Settled) await_once(task.has_settled);
  return true;
}

void at_scheduling_point(FunctionRef<void()> wait) {
  offer_seat(Takers::Descendants);
  wait();
  take_seat_back(Takers::Descendants);
}

void run_deferred(void* deferred) {
  Task& task = *static_cast<Task*>(deferred);
  enter_task(task);
  begin_construct("start of omp task");
  for (Task* predecessor : task.predecessors) await_once(predecessor->has_run);
  const Value seat = take_any_seat(task);
  task.body.run(task.body);
  begin_construct("end of omp task");
  leave_seat(task, seat);
  const bool is_settled = task.pending.empty();
  store(task.has_run, is_settled ? Settled : HasPendingTasks, Order::Release);
  if (!is_settled) {
    await_all_tasks();
    store(task.has_settled, 1, Order::Release);
  }
  leave_task();
}

}  // namespace

void create_task(const Body& body, std::span<const Dependence> dependences, bool is_final) {
  Task& parent = current_task();
  const bool is_in_region = parent.member->team->level != 0;
  if (!is_in_region) assume("An OpenMP task outside every parallel region runs at once.");
  assume(
      "No OpenMP task is merged or changes its thread. A deferred one has a `pthread_self` and keys of its "
      "own.");
  const bool may_defer = is_in_region && !parent.is_final;
  if (!may_defer || parent.allowance < parent.pending.size() + 2) {
    if (may_defer) note_undeferred_task();
    return run_undeferred_task(body, dependences, is_final);
  }
  begin_construct("omp task");
  Task& child = make_child(parent, is_final);
  child.body = body;
  child.is_apart = true;
  child.group = parent.open_groups;
  child.worker = &take_spare_worker();
  for_each_predecessor(parent, dependences, [&](Task& earlier) { child.predecessors.push_back(&earlier); });
  for (const Dependence& own : dependences)
    parent.dependences_of_children.push_back({own.address, own.writes, &child});
  parent.pending.push_back(&child);
  at_scheduling_point([&] { hand_over(*child.worker, run_deferred, &child); });
}

void run_undeferred_task(const Body& body, std::span<const Dependence> dependences, bool is_final) {
  if (!dependences.empty()) await_dependences(dependences);
  begin_undeferred_task(is_final);
  body.run(body);
  end_undeferred_task();
}

void begin_undeferred_task(bool is_final) { enter_task(make_child(current_task(), is_final)); }

void end_undeferred_task() {
  const Task& child = current_task();
  leave_task();
  for (Task* task : child.pending) {
    task->group = child.parent->open_groups;
    child.parent->pending.push_back(task);
  }
}

void await_dependences(std::span<const Dependence> dependences) {
  begin_construct("omp depend");
  at_scheduling_point([&] {
    for_each_predecessor(current_task(), dependences, [](Task& task) { await_once(task.has_run); });
  });
}

void await_children() {
  Task& parent = current_task();
  if (parent.pending.empty()) return;
  begin_construct("omp taskwait");
  at_scheduling_point([&] {
    collect_pending(
        [&](Task& task) { return task.parent == &parent && await_once(task.has_run) == Settled; });
  });
  parent.dependences_of_children.clear();
}

void yield_to_tasks() {
  begin_call("omp taskyield", Visibility::Observes);
  at_scheduling_point([] {});
}

void begin_task_group() { ++current_task().open_groups; }

void end_task_group() {
  begin_construct("end of omp taskgroup");
  const std::uint32_t group = current_task().open_groups--;
  at_scheduling_point(
      [&] { collect_pending([&](Task& task) { return task.group >= group && await_settled(task); }); });
}

void await_all_tasks() {
  collect_pending([](Task& task) { return await_settled(task); });
  current_task().dependences_of_children.clear();
}

}  // namespace shmcheck::sim::openmp
