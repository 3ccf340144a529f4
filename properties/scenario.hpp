// A program under properties/scenarios/, built on demand for the simulator and for real processes.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <utility>

namespace shmcheck::properties {

enum class World : std::uint8_t { Simulated, Real };

/// `$SHMCHECK_IMPL`, or else the project's own impl/.
std::string runtime_under_test();

/// Builds are kept in the build folder, by what they were made from, so all test processes share them.
class Scenario {
 public:
  /// `name` is that of the source, less `.cpp`. `runtime` is impl/ or a changed copy of it.
  explicit Scenario(std::string name, std::string runtime = runtime_under_test())
      : name_(std::move(name)), runtime_(std::move(runtime)) {}

  /// Throws if the build fails; the compiler's messages go to standard error.
  const std::string& program(World world) const;

 private:
  std::string name_;
  std::string runtime_;
  mutable std::array<std::string, 2> programs_;
};

/// A temporary copy of the runtime under test, in which `old_text` of `file` has become `new_text`.
class PlantedBug {
 public:
  /// `file` is relative to impl/. Throws unless it holds `old_text` exactly once.
  PlantedBug(const std::string& file, const std::string& old_text, const std::string& new_text);
  PlantedBug(const PlantedBug&) = delete;
  PlantedBug& operator=(const PlantedBug&) = delete;
  ~PlantedBug();

  const std::string& runtime() const { return runtime_; }

 private:
  std::string runtime_;
};

}  // namespace shmcheck::properties
