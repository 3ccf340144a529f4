// Runs other programs, without a shell.
#include "shmcheck/sim/compiler/subprocess.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

namespace shmcheck::sim {
namespace {

[[noreturn]] void fail(int error, const std::string& program) {
  throw std::system_error(error, std::generic_category(), "cannot run " + program);
}

/// Returns an error number, as `posix_spawnp` does.
int spawn(pid_t& child, const std::vector<std::string>& command, int output) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (output != STDOUT_FILENO) posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  const std::vector<char*> arguments = argument_vector(command);
  const int error = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

int wait_for(pid_t child, const std::string& program) {
  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0) fail(errno, program);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace

int run_subprocess(const std::vector<std::string>& command) {
  pid_t child = 0;
  if (const int error = spawn(child, command, STDOUT_FILENO)) fail(error, command[0]);
  return wait_for(child, command[0]);
}

std::string subprocess_output(const std::vector<std::string>& command) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail(errno, command[0]);
  pid_t child = 0;
  const int error = spawn(child, command, ends[1]);
  close(ends[1]);

  std::string output;
  std::array<char, 4096> chunk{};
  ssize_t size = 0;
  while ((size = TEMP_FAILURE_RETRY(read(ends[0], chunk.data(), chunk.size()))) > 0) {
    output.append(chunk.data(), size);
  }
  close(ends[0]);
  if (error != 0) fail(error, command[0]);
  wait_for(child, command[0]);
  return output;
}

std::vector<char*> argument_vector(const std::vector<std::string>& command) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  return arguments;
}

}  // namespace shmcheck::sim
