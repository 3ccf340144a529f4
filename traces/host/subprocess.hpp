// Runs other programs, without a shell.
#pragma once

#include <string>
#include <vector>

namespace shmcheck::host {

/// Stands in for a pipe: it cannot fill up, and raises no SIGPIPE. Several processes can append to it at
/// once.
class MemoryFile {
 public:
  MemoryFile();
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();

  [[nodiscard]] int descriptor() const { return descriptor_; }
  /// Valid in this process, and in a child that has inherited the descriptor.
  [[nodiscard]] std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }
  [[nodiscard]] std::string content() const;

 private:
  int descriptor_;
};

/// The child gets `file` as its descriptor `as`.
struct Redirection {
  const MemoryFile& file;
  int as;
};

/// Runs `command`, found through PATH. Returns its exit code, or 128 plus the signal that ended it. Throws
/// `std::system_error` if it cannot be started. `variable` is `NAME=value`, for the child alone.
int run_subprocess(const std::vector<std::string>& command, const std::vector<Redirection>& redirections = {},
                   std::string variable = {});

/// `command` as `exec` takes it. The result points into `command`.
std::vector<char*> argument_vector(const std::vector<std::string>& command);

}  // namespace shmcheck::host
