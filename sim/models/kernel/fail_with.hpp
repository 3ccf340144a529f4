// How most calls of the C library fail.
#pragma once

#include <cerrno>

#include "shmcheck/sim/api/calls.hpp"

namespace shmcheck::sim {

inline int fail_with(int error) {
  set_errno(error);
  return -1;
}

}  // namespace shmcheck::sim
