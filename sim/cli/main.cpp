// The shmcheck command: reads the request, carries it out, and turns any error into one line.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <exception>

#include "shmcheck/sim/cli/commands.hpp"
#include "shmcheck/sim/cli/files.hpp"
#include "shmcheck/traces/picture.hpp"
#include "shmcheck/traces/trace_file.hpp"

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

int execute_words(const std::vector<std::string>& words) {
  try {
    const int exit_code =
        std::visit([](const auto& request) { return execute(request); }, parse_request(words));
    if (std::fflush(stdout) != 0) fail_on_file(errno, "cannot write the standard output");
    return exit_code;
  } catch (const std::exception& error) {
    complain(error.what());
    return exit_usage;
  }
}

}  // namespace

void complain(std::string message) {
  // The message may quote a path or an argument, which can hold anything.
  std::ranges::replace_if(
      message, [](unsigned char letter) { return std::iscntrl(letter) != 0; }, '?');
  fmt::print(stderr, "shmcheck: {}\n", message);
}

}  // namespace shmcheck::cli

int main(int argc, char** argv) {
  std::vector<std::string> words(argv + std::min(argc, 1), argv + argc);
  // `shmcheck-cc` means `shmcheck cc`, for build tools that want the compiler as one word.
  for (const std::string command : {"cc", "c++"}) {
    if (argc > 0 && std::string_view(argv[0]).ends_with("shmcheck-" + command))
      words.insert(words.begin(), command);
  }
  return shmcheck::cli::execute_words(words);
}
