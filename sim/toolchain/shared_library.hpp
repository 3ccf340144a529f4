// The simulator loads one file, so a "shared library" for it is a static archive under the library's name.
#pragma once

#include <string>
#include <vector>

#include "shmcheck/sim/base/function_ref.hpp"
#include "shmcheck/sim/toolchain/arguments.hpp"

namespace shmcheck::sim {

/// With a number, the name of a symbol by which a program shows that it has the library.
inline constexpr std::string_view library_mark = "__shmcheck_library_number_";

bool is_archive(const std::string& path);

/// Whether a link may take a shared library that `make_shared_library` has made.
bool may_use_own_library(const CompilerArguments& arguments);

/// Those that name the libraries which `joining_arguments` leaves out, from any folder.
std::vector<std::string> library_arguments(const CompilerArguments& arguments);
/// The arguments that link the library's own code into one relocatable object. The caller adds `-o`.
std::vector<std::string> joining_arguments(const CompilerArguments& arguments);

/// Runs `join`, and archives its object ahead of those of the libraries that it depends on, so that a program
/// links each object once, however many libraries bring it. Returns an exit code.
int make_shared_library(std::vector<std::string> join, const CompilerArguments& arguments,
                        FunctionRef<int(const std::vector<std::string>&)> run_compiler);

}  // namespace shmcheck::sim
