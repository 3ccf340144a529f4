// The reductions of an exhaustive search; docs/reductions.md has the arguments.
//
// Each assumes something of the program, and every run checks that. A run that disproves it is void: it notes
// the limit among the missed premises, and the search starts again within it.
#pragma once

#include "shmcheck/model/graph/races.hpp"
#include "shmcheck/sim/run/core/engine.hpp"

namespace shmcheck::sim {

inline bool may_reduce(Reduction reduction) { return engine().reductions.allowed.has(reduction); }
inline bool may_reduce(Subject subject) {
  return may_reduce(reduction_of(subject)) &&
         !engine().lessons.premises.reduction_limits.refused_subjects.contains(subject);
}
inline bool is_marked(Subject subject) {
  return engine().lessons.premises.reduction_limits.marked_subjects.contains(subject);
}

/// These make the run void, and return the limits to add to.
inline ReductionLimits& missed_limits() {
  engine().reductions.is_void = engine().lacks_refinement = true;
  return engine().missed_premises().reduction_limits;
}
inline void refuse(Subject subject) { missed_limits().refused_subjects.insert(subject); }
/// Ends the run.
[[noreturn]] void mark(Subject subject);

/// At the start of an execution, and at the end of each run.
void begin_reductions();
void judge_reductions();
/// What to refuse if the run has found something that the program itself cannot do.
ReductionLimits suspected_limits();

// Accesses that are events on a cell of the thread's own.
/// In the shadow memory they are atomic accesses of an impossible size, whose note is their `Subject`. So
/// they conflict with all but their own kind.
inline constexpr std::uint8_t apart_bit = 0x80;
void check_apart(std::uint64_t identity, std::uint8_t size, std::uint8_t kind, Subject subject);
/// True if the race only shows the limit of a reduction.
bool is_limit_of_reduction(const model::WordAccess& earlier, const model::WordAccess& later);
/// The checks that no single step can make. The graph `is_whole` if each write has its place.
void judge_words_apart(bool is_whole);
/// Calls `visit` with the locations that stand for one word, for each such word.
void for_each_word_apart(FunctionRef<void(std::span<const model::LocationId>)> visit);

// Threads that are alike.
/// Enclose the running thread's first update.
void enter_gate();
void leave_gate();
/// The running thread does something that only it could do.
void note_own_identity();
/// A function of the running thread returns, whose locals a peer has used.
void note_lent_frame_returned();
/// Whether the running thread was handed this byte when it started.
bool is_handed_over(std::uint64_t address);
/// With `checks_addresses`: nobody else may use what a thread was handed, nor pass its address on through
/// memory.
void note_use_of(std::uint64_t address);
void note_pointer_from_afar(std::uint64_t value);
/// With `checks_addresses`: for each plain read, and at each call.
void hash_plain_read(std::uint64_t address, std::uint64_t size);
void require_checked_addresses();
/// In a followed run: a model looks into these bytes, or moves them to where an address is not known as one.
void note_inspected(const void* address, std::size_t size);
/// Gives symmetry up, and ends the run, if following it costs too much.
void count_checked_instructions(std::uint32_t count);
/// The alike thread that the value points into, for `arch::AddressUses`.
std::uint32_t owner_among_alike(std::uint64_t value);

void note_errno_read();
void note_wake_in_failed_turn();
void judge_sleeps();

/// Whether `turn`, which has changed only the bytes `written`, is as good as a stutter.
bool is_failed_retry(model::Events turn, AddressRange written);

}  // namespace shmcheck::sim
