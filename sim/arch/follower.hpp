// Runs the program an instruction at a time, and stops where unset bits decide something.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "shmcheck/sim/arch/unset_flow.hpp"
#include "shmcheck/traces/host/address_range.hpp"

namespace shmcheck::sim::arch {

class AddressUses;
class Runnables;
class Trends;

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
    /// At an instruction that `AddressUses` objects to.
    TellsApart,
  };

  Kind kind;
  UnsetByte cause;
  std::uint32_t instructions = 0;
};

class Follower {
 public:
  /// The code of a process. `program` is the same for all copies of one file.
  struct Code {
    /// Equal for the same instruction in each copy of a program.
    std::uint64_t key_of(std::uint64_t address) const {
      constexpr unsigned address_bits = 47;
      return image.contains(address) ? (program + 1) << address_bits | (address - image.begin) : address;
    }

    AddressRange image;
    std::uint64_t program = 0;
    AddressRange gates;
  };

  Follower();
  ~Follower();

  /// `uses` and `trends` may be null. The second is for one thread.
  Halt run(ShadowedCpu& cpu, UnsetMemory& memory, const Code& code, AddressUses* uses, Trends* trends);
  /// Takes all memory for set, and shows each instruction to `trends`.
  Halt run(ShadowedCpu& cpu, const Code& code, Trends& trends, std::uint32_t thread);

 private:
  class Run;

  Runnables& runnables();

  std::unique_ptr<Runnables> runnables_;
};

}  // namespace shmcheck::sim::arch
