// Generates sequences of system calls, in the words of tests/programs/files/interpreter.c.
#pragma once

#include <rapidcheck.h>

#include <string>
#include <vector>

namespace shmcheck::tests {

rc::Gen<std::vector<std::string>> call_sequences();

/// Reads and writes that keep one pipe nearly full.
rc::Gen<std::vector<std::string>> pipe_sequences();

/// The name of every call that a sequence can hold, except `fork` and `thread`.
std::vector<std::string> call_names();

}  // namespace shmcheck::tests
