// Writes a picture to a file, through Graphviz for the formats that need it.
#include <fmt/format.h>
#include <unistd.h>

#include <stdexcept>
#include <system_error>

#include "shmcheck/traces/files.hpp"
#include "shmcheck/traces/host/subprocess.hpp"
#include "shmcheck/traces/picture.hpp"
#include "shmcheck/traces/viewer/page.hpp"
#include "shmcheck/traces/wording.hpp"

namespace shmcheck::traces {
namespace {

std::string run_graphviz(const std::string& dot, const std::string& format) {
  const host::MemoryFile input;
  const host::MemoryFile output;
  const host::MemoryFile errors;
  write_file(input.path(), dot);
  int exit_code = 0;
  try {
    exit_code = host::run_subprocess(
        {"dot", "-T" + format}, {{input, STDIN_FILENO}, {output, STDOUT_FILENO}, {errors, STDERR_FILENO}});
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::no_such_file_or_directory) throw;
    throw std::runtime_error(
        fmt::format("a .{} picture needs Graphviz, but its `dot` is not on the PATH; install graphviz or ask "
                    "for a .dot file",
                    format));
  }
  if (exit_code == 0) return output.content();
  const std::string complaint = errors.content();
  throw std::runtime_error("Graphviz's `dot` failed: " +
                           printable(complaint.substr(0, complaint.find('\n'))));
}

}  // namespace

void render(const model::Trace& trace, const std::string& path) {
  if (path.ends_with(".dot")) {
    write_file(path, to_dot(trace));
  } else if (path.ends_with(".svg") || path.ends_with(".png")) {
    write_file(path, run_graphviz(to_dot(trace), path.substr(path.rfind('.') + 1)));
  } else if (path.ends_with(".html")) {
    write_file(path, to_html(trace, run_graphviz(to_dot(trace, Title::LeftOut), "svg")));
  } else {
    throw std::runtime_error("cannot draw " + printable(path) +
                             ": the name must end in .dot, .svg, .png or .html");
  }
}

}  // namespace shmcheck::traces
