// What a model of a library function or system call tells the engine about the call it serves.
//
// Rules for every model:
// - It runs on the engine's stack, and `errno` is the calling thread's own.
// - The thread may be dropped in any call into the engine, without unwinding. So no local variable
//   owns anything across such a call; memory comes from `arena()`. Models throw no exceptions.
// - The search runs the same events again in other orders. So what a call does may depend only on
//   its arguments, on values read through cells.hpp, and on state written in its causal past.
// - A run may start from a checkpoint of the one before, which restores only the state kept by locals.hpp.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "shmcheck/model/records/trace.hpp"
#include "shmcheck/sim/api/locals.hpp"

namespace shmcheck::sim {

enum class Visibility : std::uint8_t {
  /// The call only looks at shared state.
  Observes,
  /// Others may notice the call, so the process can be killed just before it.
  Changes,
};

/// Opens a step of the trace. A model calls it once, before it touches any cell. `operands` are the
/// arguments that decide what the call does (not deadlines): a loop is waiting only if they repeat.
void begin_call(std::string_view operation, Visibility visibility,
                std::initializer_list<std::uint64_t> operands = {});

/// Whether a trace is being written. What a call does must not depend on the answer.
bool recording();

void set_detail(std::string_view detail);

/// Gives the open step its arguments and result, as in `("/jobs", O_CREAT) = 3`. May be called again.
template <class... Arguments>
void describe(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  if (recording()) [[unlikely]]
    set_detail(fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// Says which of the program's memory the open step is about, such as a mutex or a futex word.
void describe_place(const void* address, std::size_t size);

/// Identifies the open step, so that a later finding can cite it.
using StepMark = std::uint32_t;
StepMark current_step();

/// A choice point, if the job allows this fault. True if it strikes; `detail` goes in the trace.
bool inject(model::Fault fault, std::string_view detail);

/// Under the `errors` fault, one of `errors` (values of `errno`) or 0; otherwise 0.
int inject_error(std::initializer_list<int> errors);

/// For the error of a call that fails. A plain assignment is as right, but can make a search larger.
void set_errno(int error);
/// For a call that depends on `errno`.
int use_errno();

bool fault_enabled(model::Fault fault);

/// Whether this execution has had any fault so far, or the given kind. Only for verdicts.
bool fault_fired();
bool fault_fired(model::Fault fault);

/// A place inside a call where the process can be killed.
void crash_point();

/// Adds `sentence`, which must be a string literal, to the verdict's assumptions.
void assume(std::string_view sentence);

void capture_output(std::string_view text);

/// Ends the execution with a finding at the calling thread's line, or else at step `culprit`.
[[noreturn]] void end_with_finding(model::BugKind kind, std::string_view message);
[[noreturn]] void end_with_finding(model::BugKind kind, std::string_view message, StepMark culprit);

/// A finding that cites the offending `steps`, any of which may be `none`.
[[noreturn]] void end_with_explained_finding(model::BugKind kind, std::string_view message,
                                             std::initializer_list<std::uint32_t> steps);

/// Adds to the explanation of the finding that is about to end the execution. `step` may be `none`.
void add_note(std::string_view sentence, std::uint32_t step);

/// Copies `text` into the arena, with a terminating NUL.
std::string_view keep_text(std::string_view text);

/// Formats into the arena.
template <class... Arguments>
std::string_view text(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  return keep_text(fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// Ends the check: `what`, such as `mmap with MAP_HUGETLB`, is not modelled.
[[noreturn]] void unsupported(std::string_view what);

/// Completes what the previous hook left pending (run/core/pending_access.hpp). `begin_call` and the memory
/// checks do so already; call it only before touching the program's memory without them, or ending a thread.
void finish_pending_access();

/// Tells the detection of waiting loops that state it cannot see has changed, such as a file offset.
void note_private_change();

}  // namespace shmcheck::sim
