// Decides which reductions a run may use, and checks at its end what no single step can.
#include <algorithm>

#include "shmcheck/sim/api/reductions.hpp"
#include "shmcheck/sim/run/core/reductions.hpp"
#include "shmcheck/sim/run/core/scheduler.hpp"
#include "shmcheck/sim/run/reductions/cells_apart.hpp"
#include "shmcheck/sim/run/reductions/teams.hpp"

namespace shmcheck::sim {
namespace {

bool is_any_process_watched() {
  const Engine& state = engine();
  return std::ranges::any_of(std::span(state.threads).first(state.thread_bound), [](const auto& thread) {
    return thread->status != Status::Absent && thread->process->is_watched;
  });
}

}  // namespace

void begin_reductions() {
  Engine& state = engine();
  const Premises& premises = state.lessons.premises;
  Reductions& allowed = state.reductions.allowed = state.plan.reductions;
  allowed.remove(premises.reduction_limits.refused);
  // A handler or a child of `fork` can look at a thread between any two of its steps.
  if (state.has_interruptions) allowed = {};
  // A race that is put up with would not show the limit of a reduction.
  if (state.sites.are_followed || !state.job.suppressions.empty()) allowed.remove(weakening_reductions);
  // A fault can come between a store and its wake, or end a sleep.
  if (state.sites.are_followed || !state.job.faults.empty()) allowed.remove({Reduction::Sleeps});
  // Which blocks come back is learnt for each thread.
  if (premises.refinements.reuses()) allowed.remove({Reduction::Symmetry});
  state.reductions.checks_addresses =
      allowed.has(Reduction::Symmetry) &&
      std::ranges::any_of(premises.reduction_limits.marked_subjects, [](Subject subject) {
        return reduction_of(subject) == Reduction::Symmetry && may_reduce(subject);
      });
  const bool watches = state.reductions.checks_addresses && state.unset.is_following;
  state.address_uses = watches ? std::make_unique<arch::AddressUses>(owner_among_alike) : nullptr;
}

void mark(Subject subject) {
  missed_limits().marked_subjects.insert(subject);
  end_execution(Outcome::Inconsistent);
}

void keep_all_orders() { engine().reductions.needs_all_orders = true; }

void judge_reductions() {
  const Engine& state = engine();
  if (state.reductions.used.empty() || state.reductions.is_void) return;
  // Time travels along the edges that were left out, and the MPI monitor follows them itself.
  Reductions unfit;
  if (state.has_slept || state.reductions.needs_all_orders || is_any_process_watched() ||
      !state.executed_programs.empty())
    unfit = weakening_reductions;
  if (state.has_slept) unfit.add(Reduction::Sleeps);
  // A thread that waits to be last would lag behind the sleeper.
  if (state.has_slept && state.reductions.chooses_last) unfit.add(Reduction::Barriers);
  unfit.keep(state.reductions.used);
  if (!unfit.empty()) return missed_limits().refused.add(unfit);
  judge_sleeps();
  judge_teams();
  // A finding is run again instead.
  judge_words_apart(state.outcome != Outcome::Inconsistent && state.outcome != Outcome::Finding);
}

ReductionLimits suspected_limits() {
  if (const WordApart* lock = running().reductions.lock) return {.refused_subjects = {lock->subject}};
  const auto is_used = [](Reduction reduction) { return engine().reductions.used.has(reduction); };
  return {.refused = {*std::ranges::find_if(model::all_reductions, is_used)}};
}

}  // namespace shmcheck::sim
