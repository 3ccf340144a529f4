// The objects whose operations the program has marked in this execution.
#pragma once

#include <map>

#include "shmcheck/model/linearizability/history.hpp"
#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/threads.hpp"
#include "shmcheck/sim/load/imports.hpp"

namespace shmcheck::sim {

struct MarkedOperation : model::linear::Operation {
  /// How many arguments it was given.
  std::uint32_t arity = 1;
  StepMark step = model::none;
  /// How many events its thread had run at its call, and at its return.
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

struct SpecifiedObject {
  /// A built-in kind, or else the program's function, the process that has it, and the bytes of the first
  /// state.
  std::string_view kind;
  model::linear::Number parameter = 0;
  const void* apply = nullptr;
  ProcessId process = 0;
  std::string_view initial;

  bool is_specified() const { return !kind.empty() || apply != nullptr; }

  std::pmr::map<ThreadId, std::pmr::vector<MarkedOperation>> operations{arena()};
};

using SpecifiedObjects = std::pmr::map<std::string_view, SpecifiedObject>;

/// Null if the program has marked nothing.
const SpecifiedObjects* specified_objects();

/// Such as `push(7)`, or with its result `pop() = none`.
std::string call_text(const MarkedOperation& operation);
std::string operation_text(const MarkedOperation& operation);
std::string result_text(model::linear::Number result);

void add_operation_imports(Imports& imports);

}  // namespace shmcheck::sim
