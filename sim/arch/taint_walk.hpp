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

  /// The fate of what a register's byte holds when the function is entered.
  const Fate& from_entry(const FunctionFlow& flow, Place place);

 private:
  /// By function, call (0 for the entry) and place.
  std::map<std::tuple<const FunctionFlow*, std::uint64_t, Place>, Fate> fates_;
};

/// False if no path from the entry to the end of `call` gives the stack byte a value, so that it holds
/// whatever earlier calls left there.
bool may_be_initialised(const FunctionFlow& flow, std::uint64_t call, Place place);

}  // namespace shmcheck::sim::arch
