// Stopping a thread between its own steps, for a signal, a cancellation or another thread's `fork`.
//
// The thread reads a cell at each place where it can be stopped, so the search tries every place by its usual
// revisits. run/events/interruptions.cpp says which places those are. A program has none until a run has
// shown the need.
#pragma once

#include <string_view>

#include "shmcheck/model/records/job.hpp"
#include "shmcheck/sim/api/cells.hpp"

namespace shmcheck::sim {

/// These are the same in every run of a search.
const model::Refinements& refinements();
inline const model::Interruptions& interruptions() { return refinements().interruptions; }
/// Ends the run. The search starts again, with these too.
[[noreturn]] void require_refinements(const model::Refinements& needed);

/// What has come of looking for interruptions. A later value outranks an earlier one.
enum class Handled : std::uint8_t { Nothing, WithRestart, WithoutRestart, Cancelled };

/// How a thread looks. One that stays in user mode can run on for a while after a signal has been sent.
enum class Look : std::uint8_t { InKernel, InUserMode };

/// For `Look::InUserMode`: whether the cell is not 0, and the thread notices that now.
bool notices(Cell& cell);

/// Takes every interruption that has come, as on the return from a system call.
Handled take_interruptions();

/// As `take_interruptions`, in a call that has not ended: it gets another step for what follows.
Handled serve_waiting_thread();

/// Where the calling thread is as it looks: outside any call, at the start of this one, or within it.
struct CallProgress {
  std::string_view operation;
  bool has_begun = false;
};
CallProgress call_progress();

/// The open call need not enter the kernel, as that of an uncontended lock does not.
void stay_in_user_mode();

/// Opens a step of the trace, but no call: it is no place for a crash or an interruption, and ends no turn.
void begin_step(std::string_view operation);

/// A signal's handler runs between these two. Memory that is allocated in between is its own.
void enter_handler(bool is_asynchronous);
void leave_handler(bool is_asynchronous);
/// For `longjmp`, which runs on the program's stack: leaves the handlers whose frames lie below this one.
void leave_handlers_below(std::uint64_t stack_pointer);
/// How many handlers the calling thread has entered.
std::uint32_t handlers_entered();

}  // namespace shmcheck::sim
