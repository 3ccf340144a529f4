// The threads that run a team's members and its tasks. Each is kept by the thread that started it, and gets
// its work through cells that are written once, so handing work over adds no executions.
#pragma once

#include <cstdint>

namespace shmcheck::sim::openmp {

struct Worker;

/// The calling thread's worker for member `number` of a team at this depth. It is the same in each region,
/// since threadprivate variables outlast a region.
Worker& worker_for_member(std::uint32_t level, std::uint32_t number);

/// A worker with nothing to do, and its return once the caller has seen its work end.
Worker& take_spare_worker();
void give_back(Worker& worker);

/// All that the caller has done happens before `run(argument)`.
void hand_over(Worker& worker, void (*run)(void*), void* argument);

/// For a thread that is ending.
void dismiss_workers();

}  // namespace shmcheck::sim::openmp
