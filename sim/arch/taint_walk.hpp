// Follows the value of one byte along all paths of a function.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <tuple>

#include "shmcheck/sim/arch/function_flow.hpp"

namespace shmcheck::sim::arch {

/// What becomes of a byte's value within a function.
struct Fate {
  bool matters = false;
  /// Unless it `matters`: the register bytes in which the value may reach the caller.
  std::set<Place> exits;
};

class TaintWalks {
 public:
  /// The fate of what `place` holds when the call at `call` ends.
  const Fate& after_call(const FunctionFlow& flow, std::uint64_t call, Place place);

  /// The fate of what `place` holds just before the instruction at `address`.
  const Fate& before(const FunctionFlow& flow, std::uint64_t address, Place place);

 private:
  /// By function, instruction, place, and whether the instruction is still to come.
  std::map<std::tuple<const FunctionFlow*, std::uint64_t, Place, bool>, Fate> fates_;
};

/// False if no path from the entry to the end of `call` gives the stack byte a value, so that it holds
/// whatever earlier calls left there.
bool may_be_initialised(const FunctionFlow& flow, std::uint64_t call, Place place);

}  // namespace shmcheck::sim::arch
