// Generates sequences of system calls, in the words of an interpreter.c in tests/programs.
#pragma once

#include <rapidcheck.h>

#include <cstdint>
#include <string>
#include <vector>

namespace shmcheck::tests {

/// The first kind is for the interpreter in `files`, and the others for those in `system`.
enum class Calls : std::uint8_t { Files, Streams, Packets, Datagrams, Epoll, Signals, Tcp };

rc::Gen<std::vector<std::string>> call_sequences(Calls kind);

/// Reads and writes that keep one pipe nearly full.
rc::Gen<std::vector<std::string>> pipe_sequences();

/// The name of every call that a sequence can hold, except `fork` and `thread`.
std::vector<std::string> call_names(Calls kind);

}  // namespace shmcheck::tests
