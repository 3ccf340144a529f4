#include "shmcheck/sim/models/openmp/workers.hpp"

#include <map>
#include <vector>

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/cells.hpp"
#include "shmcheck/sim/api/threads.hpp"
#include "shmcheck/sim/models/pthread/lifecycle.hpp"

namespace shmcheck::sim::openmp {
namespace {

struct Assignment {
  /// The other members are set before this is written.
  Cell is_given;
  /// Null dismisses the worker.
  void (*run)(void*) = nullptr;
  void* argument = nullptr;
  Assignment* next = nullptr;
};

}  // namespace

struct Worker {
  /// What it will wait for next; null until its thread has been started.
  Assignment* awaited = nullptr;
};

namespace {

struct Crew {
  /// A forked child has none of its parent's threads.
  ProcessId process = this_process();
  std::pmr::map<std::pair<std::uint32_t, std::uint32_t>, Worker> for_members{arena()};
  std::pmr::vector<Worker*> spare{arena()};
};

ThreadLocal<Crew*> own_crew;

bool has_crew() { return own_crew.get() != nullptr && own_crew.get()->process == this_process(); }
Crew& crew() { return has_crew() ? *own_crew.get() : *(own_crew.get() = &make<Crew>()); }

// It waits inside the last call of its work. A call of its own would race with the exit of the process.
void work(void* first) {
  for (const auto* assignment = static_cast<const Assignment*>(first); assignment->run != nullptr;) {
    assignment->run(assignment->argument);
    await_once(assignment->next->is_given);
    assignment = assignment->next;
  }
}

void dismiss(Worker& worker) {
  if (worker.awaited != nullptr) store(worker.awaited->is_given, 1, Order::Release);
}

}  // namespace

Worker& worker_for_member(std::uint32_t level, std::uint32_t number) {
  return crew().for_members[{level, number}];
}

Worker& take_spare_worker() {
  std::pmr::vector<Worker*>& spare = crew().spare;
  if (spare.empty()) return make<Worker>();
  Worker& worker = *spare.back();
  spare.pop_back();
  return worker;
}

void give_back(Worker& worker) { crew().spare.push_back(&worker); }

void hand_over(Worker& worker, void (*run)(void*), void* argument) {
  const bool is_started = worker.awaited != nullptr;
  Assignment& assignment = is_started ? *worker.awaited : make<Assignment>();
  assignment.run = run;
  assignment.argument = argument;
  worker.awaited = assignment.next = &make<Assignment>();
  is_started ? store(assignment.is_given, 1, Order::Release) : start_library_thread(work, &assignment);
}

void dismiss_workers() {
  if (!has_crew()) return;
  for (auto& [place, worker] : crew().for_members) dismiss(worker);
  for (Worker* worker : crew().spare) dismiss(*worker);
}

}  // namespace shmcheck::sim::openmp
