// How most calls of the C library fail.
#pragma once

#include <cerrno>

namespace shmcheck::sim {

inline int fail_with(int error) {
  errno = error;
  return -1;
}

}  // namespace shmcheck::sim
