// Finds programs and starts them as ranks.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <string>

#include "shmcheck/impl/base/result.hpp"
#include "shmcheck/impl/base/unique_fd.hpp"
#include "shmcheck/impl/launcher/job.hpp"

namespace shmcheck::launcher {

/// Both ends are closed on exec.
struct SocketPair {
  UniqueFd parent;
  UniqueFd child;
};

Result<SocketPair> make_socket_pair(int type);

/// The executable file that `program` stands for.
Result<std::string> find_program(const std::string& program);

/// Returns once the rank runs its program. It is killed if the calling thread ends.
Result<pid_t> spawn_rank(const Job& job, std::size_t rank, const UniqueFd& pmi_socket);

}  // namespace shmcheck::launcher
