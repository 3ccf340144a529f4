// For a model that notes what the program does, and judges that once every process has ended.
#pragma once

#include "shmcheck/model/records/trace.hpp"
#include "shmcheck/sim/api/cells.hpp"
#include "shmcheck/sim/api/threads.hpp"

namespace shmcheck::sim {

/// Writes a new `value` to a cell that only the calling thread uses. It orders nothing under any memory
/// model, but a turn of a loop that has it is neither dropped nor skipped. It is no event in a dry run, which
/// is undone.
void mark_progress(Cell& own, Value value);

/// Once every process has ended: runs `action` as that process's first thread, so that it can `call_program`.
/// If the program then makes an event, the execution ends once more.
void act_for(ProcessId process, FunctionRef<void()> action);

/// A history has too many timings to try them all, so the verdict is at best `bounded`.
void note_untried_timings();

/// A task that could have been deferred has run at once, so the verdict is at best `bounded`.
void note_undeferred_task();

/// Adds to the finding that is about to end the execution.
void add_interval(const model::Interval& interval);

}  // namespace shmcheck::sim
