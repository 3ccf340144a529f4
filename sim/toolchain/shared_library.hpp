// The simulator loads one file. So a shared library for it is an archive under the library's name, which the
// linker tells by its content.
#pragma once

#include <string>
#include <vector>

#include "shmcheck/sim/toolchain/arguments.hpp"

namespace shmcheck::sim {

/// The arguments that join the library's own code into one object, which still needs a name.
std::vector<std::string> joining_arguments(const CompilerArguments& arguments);

/// Runs `join`, and archives its object with those of the libraries that this one is linked with: a program
/// then gets each once, by however many ways it depends on it. Returns an exit code.
int make_shared_library(std::vector<std::string> join, const CompilerArguments& arguments);

}  // namespace shmcheck::sim
