// `dlopen`. The simulator loads one file, so a program is linked again with the libraries that it opens.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "shmcheck/sim/base/function_ref.hpp"
#include "shmcheck/sim/toolchain/arguments.hpp"

namespace shmcheck::sim {

bool calls_dlopen(const std::string& program);

/// Runs `join`, and stores its object in the program with the arguments that link it. Returns an exit code.
int keep_for_relinking(std::vector<std::string> join, const CompilerArguments& arguments,
                       FunctionRef<int(const std::vector<std::string>&)> run_compiler);

/// Returns the new program, which is beside the old one. None if a file is not what `shmcheck cc` makes.
/// Throws `std::runtime_error` if the link fails.
std::optional<std::string> link_with_libraries(const std::string& program,
                                               const std::vector<std::string>& libraries);

}  // namespace shmcheck::sim
