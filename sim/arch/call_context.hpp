// Names the place at which a thread is stopped in a call.
#pragma once

#include <cstdint>

#include "shmcheck/model/records/symbols.hpp"
#include "shmcheck/sim/base/hash.hpp"
#include "shmcheck/traces/host/address_range.hpp"

namespace shmcheck::sim {

/// Hashes of the instruction and the return addresses.
struct CallPlace {
  /// With the stack pointer, so each thread has its own.
  std::uint64_t context;
  /// Of the low halves alone, which all copies of a program share.
  std::uint32_t in_code;
};

/// Return addresses outside `code` are left out, as the engine's own differ from run to run.
[[gnu::always_inline]] inline CallPlace place_of_call(const model::Registers& registers,
                                                      std::uint64_t stack_top, AddressRange code) {
  constexpr auto multiplier = static_cast<std::uint32_t>(golden_gamma);
  std::uint64_t hash = (registers.rip * golden_gamma ^ registers.rsp) * golden_gamma;
  std::uint32_t in_code = static_cast<std::uint32_t>(registers.rip) * multiplier;
  std::uint64_t lowest = registers.rsp;
  for (std::uint64_t frame = registers.rbp; frame >= lowest && frame < stack_top - 16 && frame % 8 == 0;) {
    const auto* words = reinterpret_cast<const std::uint64_t*>(frame);
    if (code.contains(words[1])) {
      hash = (hash ^ words[1]) * golden_gamma;
      in_code = (in_code ^ static_cast<std::uint32_t>(words[1])) * multiplier;
    }
    lowest = frame + 16;
    frame = words[0];
  }
  return {hash ^ (hash >> 32), in_code ^ (in_code >> 16)};
}

}  // namespace shmcheck::sim
