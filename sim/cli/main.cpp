// The shmcheck command: reads the request, carries it out, and turns any error into one line.
#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <exception>

#include "shmcheck/sim/cli/commands.hpp"
#include "shmcheck/sim/cli/files.hpp"
#include "shmcheck/traces/picture.hpp"
#include "shmcheck/traces/trace_file.hpp"
#include "shmcheck/traces/wording.hpp"

namespace shmcheck::cli {
namespace {

int execute(const sim::Compilation& compilation) { return sim::compile(compilation); }

int execute(const RenderRequest& request) {
  const model::Trace trace = traces::read_trace(request.trace_path);
  require_writable(request.picture_path);
  require_distinct(request.picture_path, request.trace_path);
  traces::render(trace, request.picture_path);
  return 0;
}

int execute(const PrintRequest& request) {
  fmt::print("{}", request.text);
  return 0;
}

/// Linux maps libraries below the room that it leaves for the stack. Under `ulimit -s unlimited` that is
/// among the simulator's addresses, so start again with less.
void keep_libraries_high(char** argv) {
  constexpr rlim_t most_stack_bytes = 1 << 30;
  rlimit limit{};
  if (getrlimit(RLIMIT_STACK, &limit) != 0 || limit.rlim_cur <= most_stack_bytes) return;
  limit.rlim_cur = most_stack_bytes;
  if (setrlimit(RLIMIT_STACK, &limit) == 0) execv(own_executable().c_str(), argv);
  fail_on_file(errno, "cannot start again with a smaller limit on the stack");
}

int execute_words(const std::vector<std::string>& words, char** argv) {
  try {
    const Request request = parse_request(words);
    if (std::holds_alternative<CheckRequest>(request) || std::holds_alternative<OrdersRequest>(request) ||
        std::holds_alternative<ReplayRequest>(request))
      keep_libraries_high(argv);
    const int exit_code = std::visit([](const auto& chosen) { return execute(chosen); }, request);
    if (std::fflush(stdout) != 0) fail_on_file(errno, "cannot write the standard output");
    return exit_code;
  } catch (const std::exception& error) {
    complain(error.what());
    return exit_usage;
  }
}

}  // namespace

void complain(std::string_view message) {
  // The message may quote a path, an argument or a report, which can hold anything.
  fmt::print(stderr, "shmcheck: {}\n", traces::printable(message));
}

}  // namespace shmcheck::cli

int main(int argc, char** argv) {
  std::vector<std::string> words(argv + std::min(argc, 1), argv + argc);
  // `shmcheck-cc` means `shmcheck cc`, for build tools that want the compiler as one word.
  for (const std::string command : {"cc", "c++"}) {
    if (argc > 0 && std::string_view(argv[0]).ends_with("shmcheck-" + command))
      words.insert(words.begin(), command);
  }
  return shmcheck::cli::execute_words(words, argv);
}
