// Runs Clang's jobs in place of its driver, to get at each unit between the front end and the passes.
#pragma once

#include <string>
#include <vector>

namespace shmcheck::sim {

/// Does what `command` does, with `ir::expose_accesses` in each compilation. Returns an exit code.
int run_clang(const std::vector<std::string>& command, bool has_x86_barriers);

}  // namespace shmcheck::sim
