// Looks at the worker processes of a check that runs in this process.
#pragma once

#include <unistd.h>

#include <fstream>
#include <string>

#include "shmcheck/tests/support/support.hpp"

namespace shmcheck::tests {

/// While a check runs, that is its first worker.
inline pid_t oldest_child() {
  const Outcome listed = run({"pgrep", "--oldest", "--parent", std::to_string(getpid())});
  return listed.exit_code == 0 ? std::stoi(listed.out) : 0;
}

/// 0 if there is no such process.
inline long resident_kib(pid_t process) {
  long pages = 0;
  std::ifstream("/proc/" + std::to_string(process) + "/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE) / 1024;
}

}  // namespace shmcheck::tests
