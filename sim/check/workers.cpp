#include "shmcheck/sim/check/workers.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>

#include "shmcheck/sim/check/worker_limits.hpp"
#include "shmcheck/sim/space/host_limits.hpp"

namespace shmcheck::sim {
namespace {

struct Header {
  std::uint64_t kind;
  std::uint64_t bytes;
};

template <class Byte, class Transfer>
bool transfer_all(std::span<Byte> bytes, Transfer transfer) {
  while (!bytes.empty()) {
    const ssize_t count = transfer(bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    bytes = bytes.subspan(count);
  }
  return true;
}

[[noreturn]] void run_worker(const Channel& channel, pid_t parent,
                             const std::function<void(const Channel&)>& work) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  // These signals reach the whole process group; only the parent acts on them.
  std::signal(SIGINT, SIG_IGN);
  std::signal(SIGTERM, SIG_IGN);
  enforce_worker_limits();
  const auto report = [&](std::string_view error) {
    channel.send(Message::Kind::Error, std::as_bytes(std::span(error)));
  };
  report_lack_of_memory_to(report);
  try {
    work(channel);
  } catch (const std::exception& error) {
    report(error.what());
  }
  _exit(0);
}

}  // namespace

void Channel::send(Message::Kind kind, std::span<const std::byte> bytes) const {
  const auto put = [&](const std::byte* data, std::size_t size) {
    return ::send(socket_, data, size, MSG_NOSIGNAL);
  };
  const Header header{static_cast<std::uint64_t>(kind), bytes.size()};
  if (transfer_all(std::as_bytes(std::span(&header, 1)), put)) transfer_all(bytes, put);
}

std::optional<Message> Channel::receive() const {
  const auto get = [&](std::byte* data, std::size_t size) { return recv(socket_, data, size, 0); };
  Header header{};
  if (!transfer_all(std::as_writable_bytes(std::span(&header, 1)), get)) return std::nullopt;
  Message message{static_cast<Message::Kind>(header.kind), std::vector<std::byte>(header.bytes)};
  if (!transfer_all(std::span(message.bytes), get)) return std::nullopt;
  return message;
}

Workers::~Workers() {
  for (Worker& worker : workers_) {
    if (worker.pid == 0) continue;
    kill(worker.pid, SIGKILL);
    reap(worker);
  }
}

void Workers::start(const std::function<void(const Channel&)>& work) {
  std::array<int, 2> ends{};
  const pid_t parent = getpid();
  const pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0 ? fork() : -1;
  if (pid < 0) throw std::system_error(errno, std::generic_category(), "cannot start a worker");
  if (pid == 0) run_worker(Channel(ends[1]), parent, work);
  close(ends[1]);
  workers_.push_back({pid, Channel(ends[0])});
}

void Workers::dismiss(std::size_t worker) const {
  if (workers_[worker].pid != 0) shutdown(workers_[worker].channel.socket(), SHUT_WR);
}

void Workers::poll(int timeout_ms, const Handlers& handlers) {
  std::vector<pollfd> sockets;
  sockets.reserve(workers_.size());
  for (const Worker& worker : workers_) sockets.push_back({worker.channel.socket(), POLLIN});
  if (::poll(sockets.data(), sockets.size(), timeout_ms) <= 0) return;
  for (std::size_t index = 0; index < sockets.size(); ++index) {
    if (sockets[index].revents == 0) continue;
    if (std::optional<Message> message = workers_[index].channel.receive()) {
      handlers.on_message(index, std::move(*message));
    } else {
      handlers.on_end(index, reap(workers_[index]));
    }
  }
}

std::string Workers::reap(Worker& worker) {
  int status = 0;
  while (waitpid(worker.pid, &status, 0) < 0 && errno == EINTR) {
  }
  close(worker.channel.socket());
  worker = {0, Channel(-1)};
  if (WIFSIGNALED(status))
    return fmt::format("a worker process died of signal {} ({})", WTERMSIG(status),
                       strsignal(WTERMSIG(status)));
  if (const std::optional<std::string> limit = passed_worker_limit(WEXITSTATUS(status))) return *limit;
  return status == 0 ? "" : fmt::format("a worker process exited with status {}", WEXITSTATUS(status));
}

}  // namespace shmcheck::sim
