// What tests share: scratch folders, other programs' output, and programs built for the simulator.
#include "shmcheck/tests/support/support.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <system_error>

#include "shmcheck/sim/toolchain/compiler.hpp"
#include "shmcheck/traces/host/subprocess.hpp"

namespace shmcheck::tests {
namespace {

[[noreturn]] void fail(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

bool redirect(int stream, const std::string& path, int flags) {
  return dup2(open(path.c_str(), flags | O_CLOEXEC, 0600), stream) == stream;
}

[[noreturn]] void become(const std::vector<std::string>& command, const RunOptions& options,
                         const TempFolder& streams) {
  for (char* entry : host::argument_vector(options.environment)) {
    if (entry != nullptr) putenv(entry);
  }
  if (redirect(STDIN_FILENO, "/dev/null", O_RDONLY) &&
      redirect(STDOUT_FILENO, streams / "out", O_WRONLY | O_CREAT | O_APPEND) &&
      redirect(STDERR_FILENO, streams / "err", O_WRONLY | O_CREAT | O_APPEND) &&
      (options.folder.empty() || chdir(options.folder.c_str()) == 0)) {
    execvp(command[0].c_str(), host::argument_vector(command).data());
  }
  perror(command[0].c_str());
  _exit(127);
}

}  // namespace

TempFolder::TempFolder() : path_(std::filesystem::temp_directory_path() / "shmcheck tést XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) fail("cannot create " + path_);
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempFolder::write(const std::string& name, const std::string& content) const {
  std::string path = *this / name;
  if (!(std::ofstream(path) << content << std::flush)) fail("cannot write " + path);
  return path;
}

std::string read_file(const std::string& path) {
  const std::ifstream file(path);
  if (!file) fail("cannot read " + path);
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

bool file_exists(const std::string& path) { return std::filesystem::exists(path); }

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "exit code " << outcome.exit_code << "\n--- out\n"
                << outcome.out << "--- err\n"
                << outcome.err;
}

Outcome run(const std::vector<std::string>& command, const RunOptions& options) {
  const TempFolder streams;
  const pid_t child = fork();
  if (child < 0) fail("cannot fork");
  if (child == 0) become(command, options, streams);
  int status = 0;
  rusage usage{};
  if (TEMP_FAILURE_RETRY(wait4(child, &status, 0, &usage)) < 0) fail("cannot wait for " + command[0]);
  const auto seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
  };
  return {.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          .out = read_file(streams / "out"),
          .err = read_file(streams / "err"),
          .cpu_seconds = seconds(usage.ru_utime) + seconds(usage.ru_stime),
          .peak_kib = usage.ru_maxrss};
}

Outcome run_shmcheck(std::vector<std::string> arguments, const RunOptions& options) {
  arguments.insert(arguments.begin(), SHMCHECK_COMMAND);
  return run(arguments, options);
}

std::string program_source(const std::string& name) { return SHMCHECK_SOURCE_DIR "/tests/programs/" + name; }

std::string build_for_simulator(const std::string& source, const TempFolder& folder,
                                const std::vector<std::string>& flags, const std::string& compiler) {
  const std::filesystem::path path = source.starts_with('/') ? source : program_source(source);
  // Builds of one source with different flags must not overwrite each other.
  std::string program = folder / path.stem();
  while (file_exists(program)) program += '_';

  sim::Compilation compilation{.language = path.extension() == ".c" ? sim::Language::C : sim::Language::Cxx,
                               .arguments = {path, "-o", program},
                               .compiler = compiler};
  compilation.arguments.insert(compilation.arguments.end(), flags.begin(), flags.end());
  if (sim::compile(compilation) != 0) throw std::runtime_error("cannot build " + source);
  return program;
}

}  // namespace shmcheck::tests
