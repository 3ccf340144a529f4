// Runs the program an instruction at a time, and stops where unset bits decide something.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "shmcheck/sim/arch/unset_flow.hpp"
#include "shmcheck/traces/host/address_range.hpp"

namespace shmcheck::sim::arch {

class Runnables;

struct Halt {
  enum class Kind : std::uint8_t {
    /// At a gate, or back in the simulator.
    Left,
    /// After many instructions, so that the caller can look at its watchdog.
    Paused,
    /// Just after a check (unset_checks.hpp) that found the pattern. It has a `cause` if that is really
    /// unset.
    Suspect,
    /// At an instruction whose direction, address or target depends on `cause`.
    Branch,
    Address,
    Target,
    /// At an instruction that cannot be run alone, such as one of AVX-512.
    Unknown,
  };

  Kind kind;
  UnsetByte cause;
  std::uint32_t instructions = 0;
};

class Follower {
 public:
  /// The code of a process. `program` is the same for all copies of one file.
  struct Code {
    AddressRange image;
    std::uint64_t program = 0;
    AddressRange gates;
  };

  Follower();
  ~Follower();

  Halt run(ShadowedCpu& cpu, UnsetMemory& memory, const Code& code);

 private:
  class Run;

  std::unique_ptr<Runnables> runnables_;
};

}  // namespace shmcheck::sim::arch
