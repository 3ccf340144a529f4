// The supervisor's event loop: PMI requests, exits, interruptions and timed kills.
#include "shmcheck/impl/launcher/supervisor.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <new>
#include <random>

#include "shmcheck/impl/launcher/cleanup.hpp"
#include "shmcheck/impl/launcher/pmi_server.hpp"
#include "shmcheck/impl/launcher/spawn.hpp"

namespace shmcheck::launcher {
namespace {

using Clock = std::chrono::steady_clock;

constexpr Clock::time_point never = Clock::time_point::max();
constexpr pid_t ended = 0;

/// As shells report a death by signal.
constexpr int status_of_signal(int signal) { return 128 + signal; }

std::chrono::microseconds delay_of(const PlannedKill& plan) {
  if (plan.window.count() <= 0) return {};
  // The standard fixes this engine's output, but not that of its distributions.
  return std::chrono::microseconds(std::mt19937_64(plan.seed)() % plan.window.count());
}

timespec time_until(Clock::time_point moment) {
  const std::chrono::nanoseconds left = std::max(moment - Clock::now(), Clock::duration::zero());
  return {.tv_sec = left.count() / std::nano::den, .tv_nsec = left.count() % std::nano::den};
}

class Supervisor {
 public:
  Supervisor(const Job& job, const UniqueFd& caller) : job_(job), caller_(caller), server_(job) {}

  Result<int> run() {
    if (const Result<void> started = start(); !started) return started.error();
    while (std::ranges::any_of(pids_, [](pid_t pid) { return pid != ended; })) {
      if (const Result<void> handled = handle_events(); !handled) return handled.error();
      if (const std::optional<PmiServer::Abort>& abort = server_.abort()) {
        dprintf(STDERR_FILENO, "shmcheck: rank %zu aborted the job with code %d\n", abort->rank,
                abort->exit_code);
        return std::max(abort->exit_code & 0xff, 1);
      }
      if (Clock::now() >= end_of_grace_) break;
      if (job_.options.kill && Clock::now() >= planned_kill_) {
        signal_rank(job_.options.kill->rank, SIGKILL);
        planned_kill_ = never;
      }
    }
    // A death by signal is the likely cause of the other ranks' failures, whichever was reaped first.
    return first_signal_ != 0 ? status_of_signal(first_signal_) : first_failure_;
  }

 private:
  Result<void> start() {
    // Only SIGKILL may keep this process from cleaning up.
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, nullptr);
    std::signal(SIGCHLD, SIG_DFL);
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    exits_ = UniqueFd(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
    if (!exits_) return make_error("signalfd", "supervisor", errno);
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) return make_error("prctl", "supervisor", errno);

    for (std::size_t rank = 0; rank < job_.command_of_rank.size(); ++rank) {
      Result<SocketPair> sockets = make_socket_pair(SOCK_STREAM);
      if (!sockets) return sockets.error();
      const Result<pid_t> pid = spawn_rank(job_, rank, sockets->child);
      if (!pid) return pid.error();
      pids_.push_back(*pid);
      server_.connect(rank, std::move(sockets->parent));
    }
    // The ranks stay in the caller's group, with its terminal. We leave it, to outlive a kill of that group.
    setpgid(0, 0);
    if (job_.options.kill) planned_kill_ = Clock::now() + delay_of(*job_.options.kill);
    return {};
  }

  Result<void> handle_events() {
    const std::size_t ranks = pids_.size();
    std::vector<pollfd> inputs(ranks + 2, pollfd{.events = POLLIN});
    for (std::size_t rank = 0; rank < ranks; ++rank) inputs[rank].fd = server_.socket(rank);
    pollfd& from_caller = inputs[ranks];
    pollfd& from_children = inputs[ranks + 1];
    from_caller.fd = caller_.get();
    from_children.fd = exits_.get();

    const timespec timeout = time_until(std::min(planned_kill_, end_of_grace_));
    if (ppoll(inputs.data(), inputs.size(), &timeout, nullptr) < 0 && errno != EINTR) {
      return make_error("ppoll", "supervisor", errno);
    }
    for (std::size_t rank = 0; rank < ranks; ++rank) {
      if (inputs[rank].revents != 0) server_.serve(rank);
    }
    if (from_caller.revents != 0) hear_caller();
    if (from_children.revents != 0) reap();
    return {};
  }

  void hear_caller() {
    Interruption interruption;
    if (recv(caller_.get(), &interruption, sizeof interruption, 0) != sizeof interruption) {
      end_of_grace_ = Clock::now();  // The caller has died.
      return;
    }
    if (!interrupted_) {
      interrupted_ = true;
      first_signal_ = interruption.signal;
      end_of_grace_ = Clock::now() + job_.options.grace;
    }
    if (interruption.from_keyboard) return;
    for (std::size_t rank = 0; rank < pids_.size(); ++rank) signal_rank(rank, interruption.signal);
  }

  void signal_rank(std::size_t rank, int signal) const {
    if (pids_[rank] != ended) kill(pids_[rank], signal);
  }

  void reap() {
    signalfd_siginfo notice{};
    if (read(exits_.get(), &notice, sizeof notice) < 0) return;
    int status = 0;
    for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
      const auto found = std::ranges::find(pids_, pid);
      if (found != pids_.end()) record_exit(found - pids_.begin(), status);  // Others are adopted orphans.
    }
  }

  void record_exit(std::size_t rank, int status) {
    pids_[rank] = ended;
    // Its last words may be an abort, and a child of its own may keep the socket open.
    server_.serve(rank);
    server_.disconnect(rank);
    if (WIFEXITED(status) && first_failure_ == 0) first_failure_ = WEXITSTATUS(status);
    if (!WIFSIGNALED(status)) return;
    const int signal = WTERMSIG(status);
    if (first_signal_ == 0) first_signal_ = signal;
    if (!interrupted_ && signal != SIGINT) {
      dprintf(STDERR_FILENO, "shmcheck: rank %zu died of signal %d (%s)\n", rank, signal, strsignal(signal));
    }
  }

  const Job& job_;
  const UniqueFd& caller_;
  PmiServer server_;
  UniqueFd exits_;
  std::vector<pid_t> pids_;
  Clock::time_point planned_kill_ = never;
  Clock::time_point end_of_grace_ = never;
  bool interrupted_ = false;
  int first_signal_ = 0;
  int first_failure_ = 0;
};

}  // namespace

Result<int> supervise(const Job& job, const UniqueFd& caller) noexcept {
  // The sockets outlive the ranks, which would otherwise report a lost launcher just before they are killed.
  std::optional<Supervisor> supervisor;
  Result<int> result = 0;
  try {
    result = supervisor.emplace(job, caller).run();
  } catch (const std::bad_alloc&) {
    result = make_error("launch", "job", ENOMEM);
  }
  end_descendants();
  remove_segments(job.name);
  return result;
}

}  // namespace shmcheck::launcher
