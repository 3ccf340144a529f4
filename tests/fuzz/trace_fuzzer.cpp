// Reads any bytes as a trace file. One that is accepted must be safe to print, to draw and to save again.
#include <sys/mman.h>

#include <stdexcept>

#include "fuzz.hpp"
#include "shmcheck/traces/files.hpp"
#include "shmcheck/traces/picture.hpp"
#include "shmcheck/traces/text.hpp"
#include "shmcheck/traces/trace_file.hpp"

void try_input(std::string_view input) {
  using namespace shmcheck;
  static const std::string path = "/proc/self/fd/" + std::to_string(memfd_create("trace", MFD_CLOEXEC));
  traces::write_file(path, input);
  model::Trace trace;
  try {
    trace = traces::read_trace(path);
  } catch (const std::runtime_error& refusal) {
    assert(std::string_view(refusal.what()).find('\n') == std::string_view::npos);
    return;
  }
  const std::string text = traces::execution_text(trace);
  assert(traces::to_dot(trace).find("digraph") != std::string::npos);
  traces::write_trace(trace, path);
  assert(traces::execution_text(traces::read_trace(path)) == text);
}
