// A program under properties/scenarios/, built on demand for the simulator and for real processes.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <utility>

namespace shmcheck::properties {

enum class World : std::uint8_t { Simulated, Real };

/// Builds are kept in the build folder, by what they were made from, so all test processes share them.
class Scenario {
 public:
  /// `name` is that of the source, less `.cpp`. The runtime is impl/, or the changed copy of it in
  /// `$SHMCHECK_IMPL`.
  explicit Scenario(std::string name) : name_(std::move(name)) {}

  /// Throws if the build fails; the compiler's messages go to standard error.
  const std::string& program(World world) const;

 private:
  std::string name_;
  mutable std::array<std::string, 2> programs_;
};

}  // namespace shmcheck::properties
