// For a monitor: a model that judges the calls of a library, such as MPI's, which runs as part of the
// program. It reads the graph. The engine calls it through `Models`.
#pragma once

#include "shmcheck/model/graph/graph.hpp"
#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/mappings.hpp"
#include "shmcheck/sim/api/threads.hpp"

namespace shmcheck::sim {

const Graph& execution_graph();
/// The graph will be read from its start, so the program can have no long executions. `what` needs it.
void require_whole_graph(std::string_view what);
/// How many events the calling thread has run, and the last of them.
std::uint32_t own_event_count();
EventId own_last_event();
/// The threads whose memory the calling process can reach.
std::span<const ThreadId> process_threads();

/// Reports the process's later accesses outside the library to the monitor, except those to a private stack.
void watch_process();
/// Also reports the accesses to the calling thread's stack, from `address` up.
void watch_stack_from(std::uint64_t address);
bool is_process_watched();

/// The thread's steps between these two calls belong to the library. A trace shows the returned step instead.
StepMark enter_library(std::string_view call);
void leave_library();
bool is_in_library(ThreadId thread);

// These do nothing, or give `model::none` or null, unless a trace is being written.
model::Step* recorded_step(StepMark mark);
/// `step` must come from `recorded_step`.
const std::string& lane_name(const model::Step& step);
/// A step for the plain access that the monitor is judging, if it touches a transfer's bytes or the word of
/// `record_accesses_to`.
StepMark record_judged_access(std::uint64_t address, std::uint64_t size, Use use, std::string_view operation);
enum class TransferUse : std::uint8_t { Reads, Replaces, Combines };
/// The open call is an operation on these byte identities of a window, whichever call carries it out.
void record_transfer(std::uint64_t begin, std::uint64_t end, TransferUse use);
/// Makes the next recording of this execution keep the accesses to the word that holds this byte.
void record_accesses_to(std::uint64_t identity);
/// Completes the step of the atomic access that the monitor is judging.
void record_atomic();
StepMark record_failure(model::BugKind kind, std::string_view message);

}  // namespace shmcheck::sim
