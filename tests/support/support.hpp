// What tests share: scratch folders, other programs' output, and programs built for the simulator.
//
// The build defines SHMCHECK_SOURCE_DIR, SHMCHECK_COMMAND (the path of `shmcheck`) and
// SHMCHECK_NATIVE_PROGRAMS (the folder with a native build of each tests/programs/runtime/NAME.cpp).
#pragma once

#include <ostream>
#include <string>
#include <vector>

namespace shmcheck::tests {

/// A new folder, removed with all that it holds. Its name has a space and an accent, so that every test
/// that uses one also checks that such paths work.
class TempFolder {
 public:
  TempFolder();
  ~TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

  /// Creates a file in the folder and returns its path.
  std::string write(const std::string& name, const std::string& content) const;

 private:
  std::string path_;
};

/// Throws if the file cannot be read.
std::string read_file(const std::string& path);

bool file_exists(const std::string& path);

struct Outcome {
  /// 128 plus the signal, if one ended the command.
  int exit_code = 0;
  std::string out;
  std::string err;
  /// Of the command and its children; the memory is that of the largest.
  double cpu_seconds = 0;
  long peak_kib = 0;
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

struct RunOptions {
  /// The working directory; ours if empty.
  std::string folder;
  /// `NAME=value` entries, added to ours.
  std::vector<std::string> environment;
};

/// Runs a command to its end, without a shell and with nothing on its standard input.
Outcome run(const std::vector<std::string>& command, const RunOptions& options = {});

/// Runs `shmcheck` with these arguments.
Outcome run_shmcheck(std::vector<std::string> arguments, const RunOptions& options = {});

/// The path of `tests/programs/<name>`.
std::string program_source(const std::string& name);

/// Builds a .c or .cpp file for the simulator into `folder` and returns the program's path. `source` is
/// absolute or under tests/programs, such as `cases/barrier.c`. `compiler` is as in `sim::Compilation`.
/// Throws if the build fails; the compiler's messages go to standard error.
std::string build_for_simulator(const std::string& source, const TempFolder& folder,
                                const std::vector<std::string>& flags = {}, const std::string& compiler = {});

}  // namespace shmcheck::tests
