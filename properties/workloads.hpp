// Generators that several properties share.
#pragma once

#include <initializer_list>
#include <string>

#include "shmcheck/impl/barrier/barrier.hpp"
#include "shmcheck/properties/property.hpp"

namespace shmcheck::properties {

/// Such as `3,0,16`.
inline std::string number_list(std::initializer_list<std::uint64_t> numbers) {
  std::string text;
  for (const std::uint64_t number : numbers) text += (text.empty() ? "" : ",") + std::to_string(number);
  return text;
}

/// How a scenario waits: a `WaitMode`, and whether it polls with the calls that never wait. A check that
/// meets a loop which does not sleep must first analyse its machine code, so there they are rarer.
inline std::string any_waiting(World world) {
  const std::uint64_t pick = up_to(world == World::Real ? 2 : 9);
  return number_list({static_cast<std::uint64_t>(pick == 1 ? WaitMode::Spin : WaitMode::Sleep), pick == 2});
}

/// Adds some of the faults that leave the job's ranks the same.
inline RunOptions with_any_faults(RunOptions run) {
  using enum model::Fault;
  for (const model::Fault fault : {Crash, Errors, Eintr, Space, Timeouts}) {
    if (up_to(1) == 1) run.faults.push_back(fault);
  }
  run.max_faults = between(1U, 2U);
  return run;
}

inline std::string world_name(const testing::TestParamInfo<World>& world) {
  return world.param == World::Real ? "Real" : "Simulated";
}

}  // namespace shmcheck::properties
