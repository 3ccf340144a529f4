// The caller's side of a launch: checks the options, forks the supervisor and relays signals to it.
//
// With two processes, either can clean up when the other is killed, and the caller's own children and
// process attributes are left alone.
#include "shmcheck/impl/launcher/launcher.hpp"

#include <poll.h>
#include <sys/random.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <new>
#include <type_traits>

#include "shmcheck/impl/base/retry.hpp"
#include "shmcheck/impl/base/unique_fd.hpp"
#include "shmcheck/impl/launcher/cleanup.hpp"
#include "shmcheck/impl/launcher/spawn.hpp"
#include "shmcheck/impl/launcher/supervisor.hpp"

namespace shmcheck {
namespace {

using launcher::Job;

static_assert(std::is_trivially_copyable_v<Result<int>>, "the supervisor sends its result as bytes");

Result<void> check(const LaunchOptions& options) {
  const auto refuse = [](const auto&... why) {
    return make_error("launch", "job", EINVAL, FixedString<127>::of(why...).view());
  };
  if (options.commands.empty()) return refuse("there is no program to run");
  std::uint64_t ranks = 0;
  for (const LaunchCommand& command : options.commands) {
    if (command.ranks == 0) return refuse("a program needs at least 1 rank");
    ranks += command.ranks;
  }
  if (ranks > max_launch_ranks) return refuse(ranks, " ranks are more than the limit of ", max_launch_ranks);
  if (options.kill && options.kill->rank >= ranks)
    return refuse("there is no rank ", options.kill->rank, " to kill");
  for (const std::string& entry : options.environment) {
    if (entry.find('=') == std::string::npos || entry.starts_with('='))
      return refuse("not NAME=value: ", entry);
  }
  return {};
}

Result<Job> plan(const LaunchOptions& options) {
  if (const Result<void> valid = check(options); !valid) return valid.error();
  Job job{.options = options};
  for (std::size_t index = 0; index < options.commands.size(); ++index) {
    const Result<std::string> path = launcher::find_program(options.commands[index].program);
    if (!path) return path.error();
    job.paths.push_back(*path);
    job.command_of_rank.insert(job.command_of_rank.end(), options.commands[index].ranks, index);
  }
  std::uint64_t random = 0;
  if (getentropy(&random, sizeof random) != 0) return make_error("getentropy", "the job's name", errno);
  // The top bit gives every name the same length, so that none is part of another.
  job.name = "job" + std::to_string(random >> 1 | 1ULL << 62);
  pthread_sigmask(SIG_SETMASK, nullptr, &job.signal_mask);
  return job;
}

/// Leaves out the signals that the caller ignores, as under `nohup`.
sigset_t signals_to_forward() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
    struct sigaction action {};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&signals, number);
  }
  return signals;
}

Result<int> relay_until_done(const UniqueFd& signals, const UniqueFd& supervisor) {
  while (true) {
    std::array<pollfd, 2> inputs = {
        {{.fd = signals.get(), .events = POLLIN}, {.fd = supervisor.get(), .events = POLLIN}}};
    if (retry_interrupted([&] { return poll(inputs.data(), inputs.size(), -1); }) < 0) {
      return make_error("poll", "supervisor", errno);
    }
    signalfd_siginfo received{};
    while (read(signals.get(), &received, sizeof received) > 0) {
      const auto number = static_cast<int>(received.ssi_signo);
      const launcher::Interruption interruption{
          .signal = number, .from_keyboard = received.ssi_code == SI_KERNEL && number != SIGHUP};
      send(supervisor.get(), &interruption, sizeof interruption, MSG_NOSIGNAL | MSG_DONTWAIT);
    }
    if (inputs[1].revents == 0) continue;
    Result<int> result = 0;
    const ssize_t size = recv(supervisor.get(), &result, sizeof result, 0);
    if (size == sizeof result) return result;
    // A reset only says that the supervisor left an interruption unread; its result is still queued.
    if (size >= 0 || errno != ECONNRESET)
      return make_error("launch", "job", ECHILD, "its supervisor was killed");
  }
}

Result<int> run_supervised(const Job& job, const sigset_t& forwarded) {
  UniqueFd signals(signalfd(-1, &forwarded, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!signals) return make_error("signalfd", "job", errno);
  Result<launcher::SocketPair> control = launcher::make_socket_pair(SOCK_SEQPACKET);
  if (!control) return control.error();

  const pid_t supervisor = fork();
  if (supervisor < 0) return make_error("fork", "supervisor", errno);
  if (supervisor == 0) {
    signals.reset();
    control->parent.reset();
    const Result<int> result = launcher::supervise(job, control->child);
    send(control->child.get(), &result, sizeof result, MSG_NOSIGNAL);
    _exit(0);
  }
  control->child.reset();
  const Result<int> result = relay_until_done(signals, control->parent);
  control->parent.reset();
  retry_interrupted([&] { return waitpid(supervisor, nullptr, 0); });
  if (!result) launcher::remove_segments(job.name);
  return result;
}

}  // namespace

Result<int> launch(const LaunchOptions& options) try {
  const Result<Job> job = plan(options);
  if (!job) return job.error();
  const sigset_t forwarded = signals_to_forward();
  pthread_sigmask(SIG_BLOCK, &forwarded, nullptr);
  const Result<int> result = run_supervised(*job, forwarded);
  pthread_sigmask(SIG_SETMASK, &job->signal_mask, nullptr);
  return result;
} catch (const std::bad_alloc&) {
  return make_error("launch", "job", ENOMEM);
}

}  // namespace shmcheck
