// `shmcheck replay`: runs a recorded execution again, here or under gdb.
#include <fmt/core.h>
#include <unistd.h>

#include <system_error>

#include "shmcheck/sim/cli/commands.hpp"
#include "shmcheck/sim/cli/files.hpp"
#include "shmcheck/sim/compiler/subprocess.hpp"
#include "shmcheck/traces/dwarf_symbols.hpp"
#include "shmcheck/traces/text.hpp"
#include "shmcheck/traces/trace_file.hpp"

namespace shmcheck::cli {
namespace {

/// One argument of a gdb command.
std::string gdb_quoted(const std::string& text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + '"';
}

[[noreturn]] void become_gdb(const ReplayRequest& request, const model::Job& job) {
  std::vector<std::string> gdb{"gdb", "--quiet"};
  const auto run_at_start = [&](const std::string& command) { gdb.insert(gdb.end(), {"-ex", command}); };
  // The simulator's own timer.
  run_at_start("handle SIGVTALRM nostop noprint pass");
  // The simulator loads the programs itself, so gdb does not hear of them.
  std::uint32_t rank = 0;
  for (const model::Command& command : job.commands) {
    for (std::uint32_t copy = 0; copy < command.ranks; ++copy) {
      run_at_start(fmt::format("with confirm off -- add-symbol-file {} -o {:#x}", gdb_quoted(command.program),
                               sim::load_bias(rank++)));
    }
  }
  run_at_start("run");

  gdb.insert(gdb.end(), {"--args", own_executable(), "replay", "--under-gdb"});
  if (!request.report_path.empty()) gdb.insert(gdb.end(), {"--report", request.report_path});
  gdb.insert(gdb.end(), {"--", request.trace_path});
  execvp("gdb", sim::argument_vector(gdb).data());
  throw std::system_error(errno, std::generic_category(), "cannot run gdb");
}

}  // namespace

int execute(const ReplayRequest& request) {
  const model::Trace trace = traces::read_trace(request.trace_path);
  if (!request.report_path.empty()) {
    require_writable(request.report_path);
    require_distinct(request.report_path, request.trace_path);
  }
  if (request.start_gdb) become_gdb(request, trace.job);

  traces::DwarfSymbols symbols;
  const model::Report report = sim::replay(trace, {.trap_at_failure = request.under_gdb}, symbols);
  fmt::print("{}", traces::execution_text(report.trace ? *report.trace : trace));
  if (!request.report_path.empty())
    traces::write_report(report, {.trace = request.trace_path}, request.report_path);
  return exit_code(report);
}

}  // namespace shmcheck::cli
