// Runs the command in a process of its own, so that a test may have threads, sanitizers and signal handlers.
#include "shmcheck/check.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <charconv>
#include <system_error>
#include <type_traits>

#include "shmcheck/model/shell_word.hpp"
#include "shmcheck/traces/report_file.hpp"

namespace shmcheck {
namespace {

using Words = std::vector<std::string>;

template <class Number>
Number checked(Number result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

/// A file in memory, to which several processes can write at once.
class Capture {
 public:
  Capture() { checked(fcntl(descriptor_, F_SETFL, O_APPEND), "fcntl"); }
  Capture(const Capture&) = delete;
  ~Capture() { close(descriptor_); }

  [[nodiscard]] int descriptor() const { return descriptor_; }

  [[nodiscard]] std::string content() const {
    std::string text(checked(lseek(descriptor_, 0, SEEK_END), "lseek"), '\0');
    text.resize(checked(pread(descriptor_, text.data(), text.size(), 0), "pread"));
    return text;
  }

 private:
  int descriptor_ = checked(memfd_create("shmcheck", MFD_CLOEXEC), "memfd_create");
};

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

/// The command can write to `inherited` as /proc/self/fd/N.
RunResult execute(Words words, const Capture* inherited) {
  const Capture output;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_adddup2(&actions, output.descriptor(), stream);
  // Duplicating a descriptor onto itself keeps it open in the command.
  if (inherited != nullptr)
    posix_spawn_file_actions_adddup2(&actions, inherited->descriptor(), inherited->descriptor());
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + words[0]);

  int status = 0;
  checked(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)), "waitpid");
  return {status == 0, WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), output.content()};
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

  const Capture report;
  words.insert(words.begin() + 2, {"--report", "/proc/self/fd/" + std::to_string(report.descriptor())});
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
