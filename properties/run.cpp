// Hands a run to the simulator or the launcher, and spells the command that does the same.
#include "shmcheck/properties/run.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <ctime>
#include <system_error>

#include "shmcheck/impl/base/unique_fd.hpp"
#include "shmcheck/impl/launcher/launcher.hpp"
#include "shmcheck/traces/dwarf_symbols.hpp"
#include "shmcheck/traces/picture.hpp"
#include "shmcheck/traces/text.hpp"
#include "shmcheck/traces/trace_file.hpp"

namespace shmcheck::properties {
namespace {

constexpr const char* shmcheck_command = SHMCHECK_BINARY_DIR "/bin/shmcheck";

std::string shell_word(const std::string& word) {
  constexpr const char* harmless = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./:=@_";
  if (!word.empty() && word.find_first_not_of(harmless) == std::string::npos) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

std::string program_and_arguments(const std::string& program, const RunOptions& run) {
  std::string words = shell_word(program) + " --";
  for (const std::string& argument : run.arguments) words += " " + shell_word(argument);
  return words;
}

/// `names` are in the order of the enumeration.
const char* name_of(auto value, std::initializer_list<const char*> names) {
  return names.begin()[static_cast<std::size_t>(value)];
}

std::string check_command(const std::string& program, const RunOptions& run) {
  std::string command = fmt::format(
      "{} check -n {} --strategy {} --executions {} --seed {} --jobs 1", shell_word(shmcheck_command),
      run.ranks, name_of(run.search, {"auto", "random", "pct", "exhaustive"}), run.executions, run.seed);
  const char* separator = " --faults ";
  for (const model::Fault fault : run.faults) {
    command += std::exchange(separator, ",");
    command += name_of(fault, {"crash", "restart", "errors", "eintr", "space", "timeouts"});
  }
  const RunOptions usual;
  if (run.max_faults != usual.max_faults) command += fmt::format(" --max-faults {}", run.max_faults);
  if (run.leaks != usual.leaks)
    command += fmt::format(" --leaks {}", name_of(run.leaks, {"no-crash", "always", "never"}));
  for (const std::string& glob : run.keep) command += " --keep " + shell_word(glob);
  if (run.nodes != usual.nodes) command += fmt::format(" --nodes {}", run.nodes);
  if (run.cpus != usual.cpus) command += fmt::format(" --cpus {}", run.cpus);
  if (run.loop_turns != usual.loop_turns) command += fmt::format(" --loop-turns {}", run.loop_turns);
  for (const std::string& entry : run.environment) command += " --env " + shell_word(entry);
  return command + " " + program_and_arguments(program, run);
}

RunResult simulate(const std::string& program, const RunOptions& run) {
  const model::Job job{.commands = {{program, run.arguments, run.ranks}},
                       .environment = run.environment,
                       .faults = run.faults,
                       .max_faults = run.max_faults,
                       .leaks = run.leaks,
                       .keep = run.keep,
                       .nodes = run.nodes,
                       .cpus = run.cpus,
                       .seed = run.seed,
                       .limits = {.loop_turns = run.loop_turns}};
  static traces::DwarfSymbols symbols;
  const model::Report report =
      sim::check(job, {.search = run.search, .executions = run.executions, .jobs = 1}, symbols);
  RunResult result{!report.trace && report.unfinished.empty(), check_command(program, run), "", report};
  if (report.trace) {
    for (const model::Lane& lane : report.trace->lanes) result.output += lane.output;
  }
  return result;
}

int checked(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

/// While it lives, a descriptor leads to another file.
class Redirection {
 public:
  Redirection(int descriptor, const UniqueFd& file)
      : descriptor_(descriptor), saved_(checked(dup(descriptor), "dup")) {
    std::fflush(nullptr);
    checked(dup2(file.get(), descriptor), "dup2");
  }
  Redirection(const Redirection&) = delete;
  ~Redirection() { dup2(saved_.get(), descriptor_); }

 private:
  int descriptor_;
  UniqueFd saved_;
};

/// Raises SIGTERM if it lives too long. The launcher passes that on to the ranks.
class Watchdog {
 public:
  Watchdog() {
    sigevent event{};
    event.sigev_notify = SIGEV_SIGNAL;
    event.sigev_signo = SIGTERM;
    checked(timer_create(CLOCK_MONOTONIC, &event, &timer_), "timer_create");
    const itimerspec minute{.it_value = {.tv_sec = 60}};
    checked(timer_settime(timer_, 0, &minute, nullptr), "timer_settime");
  }
  Watchdog(const Watchdog&) = delete;
  ~Watchdog() { timer_delete(timer_); }

 private:
  timer_t timer_{};
};

RunResult run_on_processes(const std::string& program, const RunOptions& run) {
  const UniqueFd log(checked(memfd_create("output", MFD_CLOEXEC), "memfd_create"));
  // Or else ranks that print at once overwrite each other.
  checked(fcntl(log.get(), F_SETFL, O_APPEND), "fcntl");
  const Result<int> status = [&] {
    const Redirection output(STDOUT_FILENO, log);
    const Redirection errors(STDERR_FILENO, log);
    const Watchdog watchdog;
    return launch({.commands = {{program, run.arguments, run.ranks}}, .environment = run.environment});
  }();
  if (!status) throw std::runtime_error(status.error().message().c_str());

  RunResult result{.passed = *status == 0};
  result.output.resize(lseek(log.get(), 0, SEEK_END));
  checked(static_cast<int>(pread(log.get(), result.output.data(), result.output.size(), 0)), "pread");
  if (*status != 0) result.output += fmt::format("the job ended with status {}\n", *status);
  if (!run.environment.empty()) result.command = "env ";
  for (const std::string& entry : run.environment) result.command += shell_word(entry) + " ";
  result.command += fmt::format("{} run -n {} {}", shell_word(shmcheck_command), run.ranks,
                                program_and_arguments(program, run));
  return result;
}

traces::SavedFiles save(const model::Trace& trace, const std::string& name) {
  const std::string folder = SHMCHECK_BINARY_DIR "/shmcheck-out/";
  mkdir(folder.c_str(), ACCESSPERMS);  // If it is still missing, writing says so.
  traces::SavedFiles saved{folder + name + ".json", folder + name + ".svg"};
  traces::write_trace(trace, saved.trace);
  traces::render(trace, saved.picture);
  return saved;
}

}  // namespace

RunResult execute(const Scenario& scenario, World world, const RunOptions& run) {
  const std::string& program = scenario.program(world);
  return world == World::Simulated ? simulate(program, run) : run_on_processes(program, run);
}

std::string explain_failure(const RunResult& result, const std::optional<std::string>& name) {
  std::string text = result.output;
  if (const std::optional<model::Report>& report = result.report) {
    text = traces::report_text(*report,
                               report->trace && name ? save(*report->trace, *name) : traces::SavedFiles{});
  }
  return text + "repeat:  " + result.command + "\n";
}

}  // namespace shmcheck::properties
