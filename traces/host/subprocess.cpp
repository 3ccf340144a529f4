#include "shmcheck/traces/host/subprocess.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace shmcheck::host {
namespace {

template <class Number>
Number checked(Number result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

std::vector<char*> environment_with(std::string& variable) {
  std::vector<char*> environment;
  const std::string name = variable.substr(0, variable.find('=') + 1);
  if (!name.empty()) environment.push_back(variable.data());
  for (char** each = environ; *each != nullptr; ++each) {
    if (name.empty() || !std::string_view(*each).starts_with(name)) environment.push_back(*each);
  }
  environment.push_back(nullptr);
  return environment;
}

}  // namespace

MemoryFile::MemoryFile() : descriptor_(checked(memfd_create("shmcheck", MFD_CLOEXEC), "memfd_create")) {
  checked(fcntl(descriptor_, F_SETFL, O_APPEND), "fcntl");
}

MemoryFile::~MemoryFile() { close(descriptor_); }

std::string MemoryFile::content() const {
  std::string text(checked(lseek(descriptor_, 0, SEEK_END), "lseek"), '\0');
  text.resize(checked(pread(descriptor_, text.data(), text.size(), 0), "pread"));
  return text;
}

int run_subprocess(const std::vector<std::string>& command, const std::vector<Redirection>& redirections,
                   std::string variable) {
  const std::vector<char*> arguments = argument_vector(command);
  const std::vector<char*> environment = environment_with(variable);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  // Duplicating a descriptor onto itself keeps it open in the child.
  for (const auto& [file, as] : redirections)
    posix_spawn_file_actions_adddup2(&actions, file.descriptor(), as);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environment.data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + command[0]);

  int status = 0;
  checked(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)), "waitpid");
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

std::vector<char*> argument_vector(const std::vector<std::string>& command) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  return arguments;
}

}  // namespace shmcheck::host
