// How a program that was built for the simulator is told from any other file.
#pragma once

#include <string>
#include <string_view>

namespace shmcheck::sim {

/// The DT_SONAME of a program built for the simulator. The number changes with the way it is built.
inline constexpr std::string_view program_mark = "shmcheck-program-1";

/// False also for a file that cannot be read.
bool has_program_mark(const std::string& path);

}  // namespace shmcheck::sim
