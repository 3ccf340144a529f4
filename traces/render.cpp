// Writes a picture to a file, through Graphviz for the formats that need it.
#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <stdexcept>
#include <system_error>

#include "shmcheck/traces/files.hpp"
#include "shmcheck/traces/picture.hpp"
#include "shmcheck/traces/viewer/page.hpp"
#include "shmcheck/traces/wording.hpp"

namespace shmcheck::traces {
namespace {

/// Stands in for a pipe: it cannot fill up, and raises no SIGPIPE.
class MemoryFile {
 public:
  MemoryFile() : descriptor_(memfd_create("shmcheck-picture", MFD_CLOEXEC)) {
    if (descriptor_ < 0) throw std::system_error(errno, std::generic_category(), "cannot run Graphviz");
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] std::string path() const { return fmt::format("/proc/self/fd/{}", descriptor_); }

 private:
  int descriptor_;
};

std::string run_graphviz(const std::string& dot, const std::string& format) {
  const MemoryFile input;
  const MemoryFile output;
  const MemoryFile errors;
  write_file(input.path(), dot);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors.descriptor(), STDERR_FILENO);
  std::string program = "dot";
  std::string option = "-T" + format;
  const std::array<char*, 3> arguments{program.data(), option.data(), nullptr};
  pid_t child = 0;
  const int error = posix_spawnp(&child, program.c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error == ENOENT) {
    throw std::runtime_error(
        fmt::format("a .{} picture needs Graphviz, but its `dot` is not on the PATH; install graphviz or ask "
                    "for a .dot file",
                    format));
  }
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run Graphviz's `dot`");

  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) throw std::system_error(errno, std::generic_category(), "cannot wait for Graphviz");
  }
  if (status != 0) {
    const std::string complaint = read_file(errors.path());
    throw std::runtime_error("Graphviz's `dot` failed: " +
                             printable(complaint.substr(0, complaint.find('\n'))));
  }
  return read_file(output.path());
}

}  // namespace

void render(const model::Trace& trace, const std::string& path) {
  if (path.ends_with(".dot")) {
    write_file(path, to_dot(trace));
  } else if (path.ends_with(".svg") || path.ends_with(".png")) {
    write_file(path, run_graphviz(to_dot(trace), path.substr(path.rfind('.') + 1)));
  } else if (path.ends_with(".html")) {
    write_file(path, to_html(trace, run_graphviz(to_dot(trace), "svg")));
  } else {
    throw std::runtime_error("cannot draw " + printable(path) +
                             ": the name must end in .dot, .svg, .png or .html");
  }
}

}  // namespace shmcheck::traces
