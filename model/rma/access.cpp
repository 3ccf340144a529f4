// When two accesses race, and when one makes it needless to remember another.
#include "shmcheck/model/rma/access.hpp"

namespace shmcheck::model::rma {
namespace {

bool is_over(const Access& access, const Clock& clock) {
  return access.side == Side::Program ? clock.knows(access.stamp) : completion_of(access).is_known_to(clock);
}

/// The standard gives compare-and-swap no operator. Every lock built on it is released by a replacement.
bool commute_atomically(Operator one, Operator other) {
  const auto kind = [](Operator given) { return given == compare_and_swap ? replace : given; };
  return one == no_operator || other == no_operator || kind(one) == kind(other);
}

std::optional<Hazard> hazard_of_accumulates(const Access& earlier, const Access& later) {
  const Operation& first = *earlier.operation;
  const Operation& second = *later.operation;
  // The target's datatype names an element twice.
  if (&first == &second) return Hazard::Unordered;
  if (first.window != second.window) return Hazard::OtherWindow;
  if (earlier.element.type != later.element.type) return Hazard::OtherType;
  if (earlier.element.phase != later.element.phase) return Hazard::OtherBoundaries;
  if (earlier.process == later.process && second.keeps_order) return std::nullopt;
  if (commute_atomically(first.combines, second.combines)) return std::nullopt;
  return Hazard::OtherOperator;
}

std::optional<Hazard> hazard_of_copies(const Access& earlier, const Access& later, const Past& past) {
  const bool same_copy =
      earlier.side != Side::Target && later.side != Side::Target && earlier.process == later.process;
  if (same_copy || !earlier.writes) return std::nullopt;
  if (earlier.side == Side::Program && !past.clock.knows_public(earlier.stamp)) return Hazard::StoreNotPublic;
  if (later.side != Side::Target && !is_over(earlier, *past.synchronised)) return Hazard::CopyNotUpdated;
  return std::nullopt;
}

bool are_alike(const Access& one, const Access& other) {
  if (one.side != other.side || one.writes != other.writes || one.is_atomic != other.is_atomic ||
      one.element != other.element || one.process != other.process) {
    return false;
  }
  return one.side != Side::Target || (one.operation->window == other.operation->window &&
                                      one.operation->combines == other.operation->combines);
}

/// Whether every call that completes `later` completes `earlier` too.
bool completes_no_sooner(const Access& later, const Access& earlier) {
  const Operation& first = *earlier.operation;
  const Operation& second = *later.operation;
  const bool request_completes = second.has_request && (later.side == Side::Origin || !later.writes);
  return first.epoch && second.epoch && first.window == second.window && first.target == second.target &&
         completion_of(earlier).is_pending() && !request_completes;
}

}  // namespace

std::optional<Hazard> hazard(const Access& earlier, const Access& later, const Past& past) {
  if (!earlier.writes && !later.writes) return std::nullopt;
  const bool both_atomic = earlier.is_atomic && later.is_atomic && earlier.side == later.side;
  if (earlier.side == Side::Program && later.side == Side::Program &&
      (both_atomic || earlier.process == later.process)) {
    return std::nullopt;
  }
  if (!is_over(earlier, past.clock))
    return both_atomic ? hazard_of_accumulates(earlier, later) : Hazard::Unordered;
  return past.synchronised == nullptr ? std::nullopt : hazard_of_copies(earlier, later, past);
}

bool supersedes(const Access& later, const Access& earlier, const Past& past) {
  if (is_over(earlier, past.clock)) {
    const bool is_put = later.side == Side::Target && later.writes && !later.is_atomic;
    return is_put || are_alike(later, earlier);
  }
  return later.side != Side::Program && are_alike(later, earlier) && completes_no_sooner(later, earlier);
}

}  // namespace shmcheck::model::rma
