// A search over pairs of an instruction and a byte that holds the value. Each pair is visited once.
#include "shmcheck/sim/arch/taint_walk.hpp"

#include <utility>
#include <vector>

namespace shmcheck::sim::arch {
namespace {

constexpr std::size_t max_places_visited = 200'000;

class Walk {
 public:
  Walk(TaintWalks& walks, const FunctionFlow& flow) : walks_(walks), flow_(flow) {}

  void arrive(std::uint64_t address, Place place) {
    if (seen_.emplace(address, place).second) pending_.emplace_back(address, place);
  }

  /// `place` holds the value once `step` is done.
  void leave(const Step& step, Place place) {
    if (any_contains(flow_.escaped, place)) fate_.matters = true;
    // Stack arguments belong to the caller's frame, which this walk does not see.
    if (place >= 0 && place < first_register_place) fate_.matters = true;
    if (step.returns && register_places.contains(place)) fate_.exits.insert(place);
    if (step.call && step.call->may_throw) unwind(*step.call, place);
    for (const std::uint64_t next : step.next) arrive(next, place);
  }

  Fate finish() && {
    while (!pending_.empty() && !fate_.matters) {
      const auto [address, place] = pending_.back();
      pending_.pop_back();
      execute(flow_.steps.at(address), place);
      fate_.matters |= seen_.size() > max_places_visited;
    }
    return std::move(fate_);
  }

 private:
  /// An exception gives the caller its callee-saved registers back without running the epilogue.
  void unwind(const Call& call, Place place) {
    for (const Gpr reg : callee_saved_registers) {
      if (call.untouched[reg] && places_of(reg).contains(place)) fate_.exits.insert(place);
      if (flow_.saved[reg].contains(place))
        fate_.exits.insert(places_of(reg).begin + place - flow_.saved[reg].begin);
    }
  }

  void execute(const Step& step, Place place) {
    if (any_contains(step.uses, place)) fate_.matters = true;
    if (step.call && step.call->callee != nullptr && register_places.contains(place) &&
        !is_callee_saved(register_at(place))) {
      const Fate& inside = walks_.before(*step.call->callee, step.call->callee->entry, place);
      fate_.matters |= inside.matters;
      for (const Place exit : inside.exits) leave(step, exit);
      return;
    }
    for (const Copy& copy : step.copies) {
      if (!copy.from.contains(place)) continue;
      if (copy.is_bytewise) {
        leave(step, copy.to.begin + place - copy.from.begin);
      } else {
        for (Place to = copy.to.begin; to < copy.to.end; ++to) leave(step, to);
      }
    }
    if (!any_contains(step.overwrites, place)) leave(step, place);
  }

  TaintWalks& walks_;
  const FunctionFlow& flow_;
  Fate fate_;
  std::set<std::pair<std::uint64_t, Place>> seen_;
  std::vector<std::pair<std::uint64_t, Place>> pending_;
};

}  // namespace

const Fate& TaintWalks::after_call(const FunctionFlow& flow, std::uint64_t call, Place place) {
  const auto [known, is_new] = fates_.try_emplace({&flow, call, place, false});
  if (is_new) {
    Walk walk(*this, flow);
    walk.leave(flow.steps.at(call), place);
    known->second = std::move(walk).finish();
  }
  return known->second;
}

const Fate& TaintWalks::before(const FunctionFlow& flow, std::uint64_t address, Place place) {
  // A callee's flow has a smaller depth than its caller's, so no walk meets its own unfinished entry.
  const auto [known, is_new] = fates_.try_emplace({&flow, address, place, true});
  if (is_new) {
    Walk walk(*this, flow);
    walk.arrive(address, place);
    known->second = std::move(walk).finish();
  }
  return known->second;
}

bool may_be_initialised(const FunctionFlow& flow, std::uint64_t call, Place place) {
  std::set<std::uint64_t> seen{call};
  for (std::vector<std::uint64_t> pending{call}; !pending.empty();) {
    const Step& step = flow.steps.at(pending.back());
    pending.pop_back();
    if (any_contains(step.changes, place)) return true;
    for (const std::uint64_t previous : step.previous) {
      if (seen.insert(previous).second) pending.push_back(previous);
    }
  }
  return false;
}

}  // namespace shmcheck::sim::arch
