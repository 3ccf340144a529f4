// A launch whose options have been checked and whose programs have been found.
#pragma once

#include <csignal>
#include <cstddef>
#include <string>
#include <vector>

#include "shmcheck/impl/launcher/launcher.hpp"

namespace shmcheck::launcher {

struct Job {
  LaunchOptions options;
  /// The name of its key-value store.
  std::string name;
  /// The file that each command runs.
  std::vector<std::string> paths;
  std::vector<std::size_t> command_of_rank;
  /// The caller's mask, with which the ranks start.
  sigset_t signal_mask{};
};

}  // namespace shmcheck::launcher
