// Runs the command in a process of its own, so that a test may have threads, sanitizers and signal handlers.
#include "shmcheck/check.hpp"

#include <unistd.h>

#include <charconv>
#include <type_traits>

#include "shmcheck/model/text/shell_word.hpp"
#include "shmcheck/traces/host/subprocess.hpp"
#include "shmcheck/traces/report_file.hpp"

namespace shmcheck {
namespace {

using Words = std::vector<std::string>;

template <class Value>
void add(Words& words, const char* option, const std::optional<Value>& value) {
  if (!value) return;
  words.emplace_back(option);
  if constexpr (std::is_enum_v<Value>) {
    words.push_back(spelling(*value));
  } else if constexpr (std::is_arithmetic_v<Value>) {
    std::array<char, 32> digits{};
    words.emplace_back(digits.data(), std::to_chars(digits.begin(), digits.end(), *value).ptr);
  } else {
    words.push_back(*value);
  }
}

template <class Value>
void add(Words& words, const char* option, const std::vector<Value>& values) {
  for (const Value& value : values) add(words, option, std::optional(value));
}

/// `words` are the command and its options so far.
void add_job(Words& words, const std::string& program, const JobOptions& options) {
  add(words, "--env", options.environment);
  words.insert(words.end(), options.flags.begin(), options.flags.end());
  words.insert(words.end(), {program.starts_with('-') ? "./" + program : program, "--"});
  words.insert(words.end(), options.arguments.begin(), options.arguments.end());
}

std::string shell_command(const Words& words) {
  std::string command;
  for (const std::string& word : words) command += (command.empty() ? "" : " ") + model::shell_word(word);
  return command;
}

RunResult execute(const Words& words, const host::MemoryFile* inherited) {
  const host::MemoryFile output;
  std::vector<host::Redirection> files{{output, STDOUT_FILENO}, {output, STDERR_FILENO}};
  if (inherited != nullptr) files.push_back({*inherited, inherited->descriptor()});
  const int exit_code = host::run_subprocess(words, files);
  return {exit_code == 0, exit_code, output.content()};
}

}  // namespace

CheckResult check(const std::string& program, const JobOptions& options) {
  Words words{options.command, "check"};
  add(words, "-n", std::optional(options.ranks));
  add(words, "--strategy", options.search);
  add(words, "--time", options.seconds);
  add(words, "--executions", options.executions);
  add(words, "--seed", options.seed);
  add(words, "--memory-model", options.memory_model);
  add(words, "--faults", options.faults);
  add(words, "--max-faults", options.max_faults);
  add(words, "--leaks", options.leaks);
  add(words, "--keep", options.keep);
  if (options.nodes != 1) add(words, "--nodes", std::optional(options.nodes));
  add(words, "--cpus", options.cpus);
  add(words, "--loop-turns", options.loop_turns);
  add(words, "--jobs", options.jobs);
  add(words, "--trace", options.trace);
  add_job(words, program, options);
  const std::string command = shell_command(words);

  const host::MemoryFile report;
  words.insert(words.begin() + 2, {"--report", report.path()});
  RunResult result = execute(words, &report);
  result.command = command;
  if (report.content().empty()) throw std::runtime_error(command + " gave no verdict:\n" + result.output);
  return {result, traces::parse_report(report.content(), "the report of " + command)};
}

RunResult run(const std::string& program, const JobOptions& options) {
  Words words{options.command, "run"};
  add(words, "-n", std::optional(options.ranks));
  add_job(words, program, options);
  const std::string command = shell_command(words);
  // The launcher passes SIGTERM on to the ranks, and cleans up.
  Words limited;
  add(limited, "timeout", options.seconds);
  if (options.seconds) limited.insert(limited.begin() + 1, "--foreground");
  words.insert(words.begin(), limited.begin(), limited.end());
  RunResult result = execute(words, nullptr);
  result.command = command;
  return result;
}

std::ostream& operator<<(std::ostream& stream, const RunResult& result) {
  return stream << result.output << "exit:    " << result.exit_code << "\nrepeat:  " << result.command
                << "\n";
}

}  // namespace shmcheck
