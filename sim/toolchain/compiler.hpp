// Builds programs for the simulator, or for real processes, with the user's GCC or Clang.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "shmcheck/sim/base/program_mark.hpp"

namespace shmcheck::sim {

enum class Language : std::uint8_t { C, Cxx };

struct Compilation {
  Language language = Language::C;
  std::vector<std::string> arguments;
  /// An ordinary executable with the real runtime, instead of a program for the simulator.
  bool native = false;
  /// If empty: `$SHMCHECK_CC` or `$SHMCHECK_CXX`, or else `cc` or `c++`.
  std::string compiler;
  /// The folder with shmcheck's `lib` and `include`. If empty: the parent of the executable's folder.
  std::string home;
  /// A program that calls `dlopen` then keeps what `link_with_libraries` needs.
  bool may_be_relinked = true;
};

/// The command line that `compile` runs. Throws `std::runtime_error` with one line for the user.
std::vector<std::string> compiler_command(const Compilation& compilation);

/// Runs the compiler on the caller's standard streams; returns its exit code. Throws as `compiler_command`.
int compile(const Compilation& compilation);

}  // namespace shmcheck::sim
