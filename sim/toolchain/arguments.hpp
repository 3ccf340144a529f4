// Reads a GCC or Clang command line, as far as the wrapper must understand it.
#pragma once

#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace shmcheck::sim {

struct CompilerArguments {
  /// The arguments as given, with each `@file` replaced by its content.
  std::vector<std::string> all;
  /// The same, less those that would make a program useless to the simulator.
  std::vector<std::string> for_simulator;
  std::string output = "a.out";
  /// False for a question to the compiler, such as `--version`.
  bool has_inputs = false;
  /// False if the compiler is to stop at an object file or earlier.
  bool links = true;
  bool shared = false;
  bool has_openmp = false;
  /// Whether the arguments choose the dialect, so that no default `-std` may be added.
  bool sets_dialect = false;
  /// Whether the arguments define SHMCHECK_X86_BARRIERS. It is a macro so that other builds ignore it.
  bool has_x86_barriers = false;
};

/// Splits as GCC's manual says under `@file`: at white space, with quotes and backslashes.
std::vector<std::string> split_response_file(std::istream& file);

/// Whether the next argument belongs to `option`, and so is neither an input nor an option.
bool takes_value(std::string_view option);

/// Throws `std::runtime_error` if a response file includes itself.
CompilerArguments read_compiler_arguments(const std::vector<std::string>& arguments);

}  // namespace shmcheck::sim
