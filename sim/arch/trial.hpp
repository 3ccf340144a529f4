// Asks what a thread would do with the result of the call that it is in, by running its next few instructions
// and undoing them. Whatever a trial cannot follow gives the cautious answer.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "shmcheck/sim/arch/follower.hpp"
#include "shmcheck/sim/arch/liveness.hpp"
#include "shmcheck/sim/base/function_ref.hpp"

namespace shmcheck::sim::arch {

class Trials {
 public:
  /// A thread that is stopped in a call, and the memory around it.
  struct Stop {
    const model::Registers& registers;
    std::uint64_t stack_top;
    bool shares_stack;
    Follower::Code code;
    Liveness& liveness;
    FunctionRef<bool(AddressRange)> is_readable;
    /// Unless it is null, a trial is lost at an instruction that it objects to.
    AddressUses* address_uses;
  };

  Trials();
  ~Trials();

  /// How many of the `most` results `first`, `first + step`, ... the thread cannot tell from the first: each
  /// has it read the same memory, and come to the same call or shared store in the same live state.
  std::uint32_t count_alike(const Stop& stop, std::uint64_t first, std::uint64_t step, std::uint64_t mask,
                            std::uint32_t most);

  /// Empty if the thread can tell the result 0 from a failure with `error`. Otherwise how often it reads
  /// `errno` after the failure, before it comes to the same state.
  std::optional<std::uint32_t> errno_reads_if_alike(const Stop& stop, int error);

  /// Whether the thread overwrites `bytes` before it reads them or makes another call, whatever the result.
  bool overwrites(const Stop& stop, AddressRange bytes);

  /// Whether `result` only brings the thread back to the same call, on the same word and in the same live
  /// state. It may touch its own stack on the way. `context` is as for `Liveness`.
  bool comes_back(const Stop& stop, std::uint64_t result, std::uint64_t word, std::uint64_t context);

 private:
  struct Memo;
  class Run;

  std::unique_ptr<Memo> memo_;
};

}  // namespace shmcheck::sim::arch
