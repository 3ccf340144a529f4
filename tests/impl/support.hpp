// What the runtime's tests share: scratch directories, forked processes and jobs whose output is kept.
#pragma once

#include <dirent.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "shmcheck/impl/bootstrap/session.hpp"
#include "shmcheck/impl/launcher/launcher.hpp"

namespace shmcheck::testing {

inline const std::string barrier_rounds = SHMCHECK_NATIVE_PROGRAMS "/barrier_rounds";
inline const std::string scenarios = SHMCHECK_NATIVE_PROGRAMS "/native_scenarios";

inline int count(std::string_view text, std::string_view part) {
  int found = 0;
  for (std::size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++found;
  return found;
}

/// The message of a result that should be an error, without the host.
template <class T>
std::string failure(const Result<T>& result) {
  if (result) return "no error";
  return std::string(result.error().message().view().substr(result.error().host.view().size() + 2));
}

inline int entries_containing(const std::string& directory, std::string_view part) {
  DIR* listing = opendir(directory.c_str());
  if (listing == nullptr) return -1;
  int found = 0;
  while (const dirent* entry = readdir(listing)) found += count(entry->d_name, part);
  closedir(listing);
  return found;
}

/// A directory with an awkward name, which the test must leave empty.
class Scratch {
 public:
  Scratch() { EXPECT_NE(mkdtemp(path_.data()), nullptr); }
  Scratch(const Scratch&) = delete;
  ~Scratch() { EXPECT_EQ(rmdir(path_.c_str()), 0) << "something is left in " << path_; }
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_ = "/tmp/runtime tést-XXXXXX";
};

/// A process can join only once.
inline const Result<Session>& lone_session() {
  static const Result<Session> session = Session::join();
  return session;
}

/// Runs `body` in a new process, which exits with what it returns.
pid_t in_child(auto body) {
  const pid_t pid = fork();
  if (pid == 0) _exit(body());
  return pid;
}

/// Reaps a child; returns its exit code, or 128 plus the signal that killed it.
inline int finish(pid_t pid) {
  int status = 0;
  EXPECT_EQ(waitpid(pid, &status, 0), pid);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

struct Outcome {
  int status = 0;
  /// Standard output, then standard error.
  std::string output;
};

inline Outcome run_job(const LaunchOptions& options) {
  ::testing::internal::CaptureStdout();
  ::testing::internal::CaptureStderr();
  const Result<int> status = launch(options);
  std::string output = ::testing::internal::GetCapturedStdout();
  output += ::testing::internal::GetCapturedStderr();
  return status ? Outcome{*status, output} : Outcome{-1, failure(status)};
}

inline Outcome run_scenario(std::uint32_t ranks, const std::vector<std::string>& arguments) {
  return run_job({.commands = {{scenarios, arguments, ranks}}});
}

/// Runs a program that sees nothing of our launcher.
inline Outcome run_outside(std::vector<std::string> command) {
  command.insert(command.begin(), {"-u", "PMI_FD", "-u", "PMI_RANK", "-u", "PMI_SIZE"});
  return run_job({.commands = {{"env", command}}});
}

}  // namespace shmcheck::testing
