// `shmcheck replay`: runs a recorded execution again, here or under gdb.
#include <fmt/core.h>
#include <unistd.h>

#include <system_error>

#include "shmcheck/sim/cli/commands.hpp"
#include "shmcheck/sim/cli/files.hpp"
#include "shmcheck/sim/cli/results.hpp"
#include "shmcheck/traces/dwarf_symbols.hpp"
#include "shmcheck/traces/host/subprocess.hpp"
#include "shmcheck/traces/summary_text.hpp"
#include "shmcheck/traces/text.hpp"
#include "shmcheck/traces/trace_file.hpp"

namespace shmcheck::cli {
namespace {

/// Quotes `text` as one argument of a gdb command.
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
  // SIGVTALRM is the simulator's timer for detecting hangs.
  run_at_start("handle SIGVTALRM nostop noprint pass");
  // The simulator loads the programs itself, so gdb does not hear of them.
  std::uint32_t rank = 0;
  for (std::size_t index = 0; index < job.commands.size(); ++index) {
    const model::Command& command = job.commands[index];
    const std::string& program = index < request.programs.size() ? request.programs[index] : command.program;
    for (std::uint32_t copy = 0; copy < command.ranks; ++copy) {
      run_at_start(fmt::format("with confirm off -- add-symbol-file {} -o {:#x}", gdb_quoted(program),
                               sim::load_bias(rank++)));
    }
  }
  run_at_start("run");

  gdb.insert(gdb.end(), {"--args", own_executable(), "replay", "--under-gdb"});
  if (!request.results.report.empty()) gdb.insert(gdb.end(), {"--report", request.results.report});
  if (!request.results.junit.empty()) gdb.insert(gdb.end(), {"--junit", request.results.junit});
  for (const std::string& program : request.programs) gdb.insert(gdb.end(), {"--program", program});
  gdb.insert(gdb.end(), {"--", request.trace_path});
  execvp("gdb", host::argument_vector(gdb).data());
  throw std::system_error(errno, std::generic_category(), "cannot run gdb");
}

}  // namespace

int execute(const ReplayRequest& request) {
  std::vector<std::string> inputs = request.programs;
  inputs.push_back(request.trace_path);
  prepare_outputs(request.results, inputs);
  const model::Trace trace = traces::read_trace(request.trace_path);
  if (request.start_gdb) become_gdb(request, trace.job);

  traces::DwarfSymbols symbols;
  model::Report report = sim::replay(trace, {request.under_gdb, request.programs}, symbols);
  const std::string text = traces::execution_text(*report.trace);
  traces::Explanations explanations;
  for (model::FindingSummary& finding : report.findings) {
    finding.trace = request.trace_path;
    explanations[traces::finding_line(finding)] = text;
  }
  fmt::print("{}{}", text, report.findings.empty() ? "\n" + traces::summary_text(report) : "");
  return deliver(report, "replay of " + name_of(trace.job), explanations, request.results);
}

}  // namespace shmcheck::cli
