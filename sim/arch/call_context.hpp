// Names the place at which a thread is stopped in a call.
#pragma once

#include <cstdint>

#include "shmcheck/model/records/symbols.hpp"
#include "shmcheck/sim/base/hash.hpp"
#include "shmcheck/traces/host/address_range.hpp"

namespace shmcheck::sim {

/// A hash of the instruction, the stack pointer, and those return addresses that lie in `code`. The engine's
/// own differ from run to run.
[[gnu::always_inline]] inline std::uint64_t hash_of_frames(const model::Registers& registers,
                                                           std::uint64_t stack_top, AddressRange code) {
  std::uint64_t hash = (registers.rip * golden_gamma ^ registers.rsp) * golden_gamma;
  std::uint64_t lowest = registers.rsp;
  for (std::uint64_t frame = registers.rbp; frame >= lowest && frame < stack_top - 16 && frame % 8 == 0;) {
    const auto* words = reinterpret_cast<const std::uint64_t*>(frame);
    if (code.contains(words[1])) hash = (hash ^ words[1]) * golden_gamma;
    lowest = frame + 16;
    frame = words[0];
  }
  return hash ^ (hash >> 32);
}

}  // namespace shmcheck::sim
