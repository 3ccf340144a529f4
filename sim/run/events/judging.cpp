// Implements api/judging.hpp, but for what is the scheduler's.
#include "shmcheck/sim/api/judging.hpp"

#include "shmcheck/sim/run/core/events.hpp"
#include "shmcheck/sim/run/waiting/cuts.hpp"

namespace shmcheck::sim {

// A kernel access would be a fence under TSO, and a relaxed store could be part of a load-buffering race.
void mark_progress(Cell& own, Value value) { weak_store(own, value, Order::Release); }

void note_untried_timings() { note_cut(Cut::Timings); }
void note_undeferred_task() { note_cut(Cut::Tasks); }

void add_interval(const model::Interval& interval) { engine().finding.intervals.push_back(interval); }

}  // namespace shmcheck::sim
