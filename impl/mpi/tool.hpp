// The choices that a tool may make in the library's place; shmcheck_mpi/tools.h lists them.
#pragma once

#include <mpi.h>

#pragma weak MPIX_tool

namespace shmcheck::mpi {

inline bool has_tool() { return &MPIX_tool != nullptr; }

inline int choose(MPIX_Question question, int answers) {
  return has_tool() && answers > 1 ? MPIX_tool.choose(question, answers) : 0;
}

inline bool tool_says(MPIX_Question question) { return choose(question, 2) == 1; }

}  // namespace shmcheck::mpi
