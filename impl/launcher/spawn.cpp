// Forks and executes ranks. It avoids `execvp`, which hands a file of unknown format to the shell.
#include "shmcheck/impl/launcher/spawn.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <vector>

#include "shmcheck/impl/base/parse.hpp"
#include "shmcheck/impl/base/retry.hpp"

namespace shmcheck::launcher {
namespace {

/// An `errno` value, or 0 for an executable file.
int why_not_executable(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return errno;
  if (S_ISDIR(status.st_mode)) return EISDIR;
  return access(path.c_str(), X_OK) == 0 ? 0 : errno;
}

std::vector<std::string> environment_of(const Job& job, std::size_t rank, int pmi_socket) {
  std::vector<std::string> entries;
  const auto set = [&entries](const std::string& entry) {
    const std::string_view name(entry.data(), entry.find('=') + 1);
    std::erase_if(entries, [name](const std::string& old) { return old.starts_with(name); });
    entries.push_back(entry);
  };
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) entries.emplace_back(*entry);
  for (const std::string& entry : job.options.environment) set(entry);
  set("PMI_FD=" + std::to_string(pmi_socket));
  set("PMI_RANK=" + std::to_string(rank));
  set("PMI_SIZE=" + std::to_string(job.command_of_rank.size()));
  return entries;
}

std::vector<char*> null_terminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// Runs in the new process. False, with `errno`, if a call fails.
bool prepare_rank(const Job& job, std::size_t rank, int pmi_socket, pid_t parent) {
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0) return false;
  if (getppid() != parent) _exit(1);  // It died before the line above.
  if (rank != 0) {
    // Only one rank can sensibly read the job's input.
    const UniqueFd nothing(open("/dev/null", O_RDONLY));
    if (!nothing || dup2(nothing.get(), STDIN_FILENO) < 0) return false;
  }
  return fcntl(pmi_socket, F_SETFD, 0) == 0 && sigprocmask(SIG_SETMASK, &job.signal_mask, nullptr) == 0;
}

}  // namespace

Result<SocketPair> make_socket_pair(int type) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return make_error("socketpair", "job", errno);
  return SocketPair{.parent = UniqueFd(ends[0]), .child = UniqueFd(ends[1])};
}

Result<std::string> find_program(const std::string& program) {
  if (program.find('/') != std::string::npos) {
    if (const int code = why_not_executable(program)) return make_error("run", program, code);
    return program;
  }
  const char* search_path = std::getenv("PATH");
  for (std::string_view rest = search_path == nullptr ? "/bin:/usr/bin" : search_path; !rest.empty();) {
    const std::string_view directory = take_field(rest, ':');
    const std::string path = std::string(directory.empty() ? "." : directory) + '/' + program;
    if (why_not_executable(path) == 0) return path;
  }
  return make_error("run", program, ENOENT, "it is not in PATH; a program in this directory needs ./");
}

Result<pid_t> spawn_rank(const Job& job, std::size_t rank, const UniqueFd& pmi_socket) {
  const LaunchCommand& command = job.options.commands[job.command_of_rank[rank]];
  std::vector<std::string> arguments = command.arguments;
  arguments.insert(arguments.begin(), command.program);
  std::vector<std::string> environment = environment_of(job, rank, pmi_socket.get());
  const std::vector<char*> argv = null_terminated(arguments);
  const std::vector<char*> envp = null_terminated(environment);

  // A successful exec closes this; a failed one sends its errno.
  Result<SocketPair> outcome = make_socket_pair(SOCK_SEQPACKET);
  if (!outcome) return outcome.error();
  const pid_t parent = getpid();
  const pid_t pid = fork();
  if (pid < 0) return make_error("fork", command.program, errno);
  int code = 0;
  if (pid == 0) {
    if (prepare_rank(job, rank, pmi_socket.get(), parent)) {
      execve(job.paths[job.command_of_rank[rank]].c_str(), argv.data(), envp.data());
    }
    code = errno;
    send(outcome->child.get(), &code, sizeof code, MSG_NOSIGNAL);
    _exit(1);
  }
  outcome->child.reset();
  if (retry_interrupted([&] { return recv(outcome->parent.get(), &code, sizeof code, 0); }) > 0) {
    return make_error("execve", command.program, code);
  }
  return pid;
}

}  // namespace shmcheck::launcher
