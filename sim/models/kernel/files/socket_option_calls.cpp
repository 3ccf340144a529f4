// getsockopt and setsockopt.
#include <netinet/tcp.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstring>

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/kernel/clocks.hpp"
#include "shmcheck/sim/models/kernel/files/socket.hpp"
#include "shmcheck/sim/models/kernel/files/tcp.hpp"
#include "shmcheck/sim/models/kernel/process.hpp"

namespace shmcheck::sim::files {
namespace {

constexpr long ns_per_timeval_unit = 1'000;

/// Stands for TCP_NODELAY among the options of SOL_SOCKET.
constexpr int no_delay = -1;

/// Empty if the socket has no such level.
std::optional<int> option_at(const Socket& socket, int level, int name) {
  if (level == SOL_SOCKET) return name;
  if (!socket.is_tcp()) return std::nullopt;
  if (level != IPPROTO_TCP || name != TCP_NODELAY)
    unsupported(text("socket option {} of level {}", name, level));
  return no_delay;
}

/// Linux doubles what it is asked for, within its default limits.
std::uint32_t buffer_bytes_for(int asked, std::uint32_t least) {
  return std::max(2 * std::min(static_cast<std::uint32_t>(asked), SocketOptions{}.send_bytes), least);
}

Result change_option(Socket& socket, int name, const void* value, socklen_t length) {
  const bool is_time = name == SO_RCVTIMEO || name == SO_SNDTIMEO;
  if (length < (is_time ? sizeof(timeval) : sizeof(int))) return -EINVAL;
  const timeval time = is_time ? read_object(static_cast<const timeval*>(value), "setsockopt") : timeval{};
  const timespec timeout{time.tv_sec, time.tv_usec * ns_per_timeval_unit};
  if (!is_valid(timeout)) return -EDOM;
  const int number = is_time ? 0 : read_object(static_cast<const int*>(value), "setsockopt");
  if (!is_time && name != SO_SNDBUF && name != SO_RCVBUF && name != SO_PASSCRED && name != SO_REUSEADDR &&
      name != SO_KEEPALIVE && name != no_delay)
    unsupported(text("setting socket option {}", name));
  update(socket.options, Order::Relaxed, [&](Value old) {
    SocketOptions options = old == 0 ? SocketOptions{} : interned_as<SocketOptions>(old).front();
    if (name == SO_SNDBUF) options.send_bytes = buffer_bytes_for(number, 4608);
    if (name == SO_RCVBUF) options.receive_bytes = buffer_bytes_for(number, 2304);
    if (name == SO_PASSCRED) options.passes_credentials = number != 0 ? 1 : 0;
    if (name == SO_REUSEADDR) options.reuses_address = number != 0 ? 1 : 0;
    if (name == SO_KEEPALIVE) options.keeps_alive = number != 0 ? 1 : 0;
    if (name == no_delay) options.has_no_delay = number != 0 ? 1 : 0;
    if (is_time)
      (name == SO_SNDTIMEO ? options.send_timeout_ns : options.receive_timeout_ns) = duration_ns(timeout);
    return std::optional(intern(std::as_bytes(std::span(&options, 1))));
  });
  return 0;
}

int model_setsockopt(int descriptor, int level, int name, const void* value, socklen_t length) {
  begin("setsockopt", Visibility::Changes, descriptor, level, name);
  const auto [socket, error] = socket_of(descriptor);
  const std::optional<int> option = error == 0 ? option_at(*socket, level, name) : std::nullopt;
  const Result result = error != 0 ? error
                        : option   ? change_option(*socket, *option, value, length)
                                   : -EOPNOTSUPP;
  return conclude(result, "{}, option {}", descriptor, name);
}

template <class Option>
void write_option(const Option& option, void* value, socklen_t* length) {
  const std::size_t size = std::min<std::size_t>(sizeof option, read_object(length, "getsockopt"));
  check_write(value, size, "getsockopt");
  std::memcpy(value, &option, size);
  write_object(length, static_cast<socklen_t>(size), "getsockopt");
}

ucred credentials_of_peer(Socket& socket) {
  if (socket.is_tcp()) unsupported("SO_PEERCRED of a TCP socket");
  Socket* const peer = peer_of(socket);
  const auto pid =
      peer != nullptr ? static_cast<pid_t>(load(peer->owner)) : read_inbox(socket).header.listener;
  return pid != 0 ? ucred{pid, owner_id, owner_id} : ucred{0, static_cast<uid_t>(-1), static_cast<gid_t>(-1)};
}

void report_option(Socket& socket, int name, void* value, socklen_t* length) {
  const auto report = [&](std::uint32_t number) { write_option(number, value, length); };
  const auto report_time = [&](std::uint64_t time_ns) {
    const timespec time = to_timespec(time_ns);
    write_option(timeval{time.tv_sec, time.tv_nsec / ns_per_timeval_unit}, value, length);
  };
  switch (name) {
    case SO_TYPE: return report(socket.type);
    case SO_DOMAIN: return report(socket.family);
    case SO_ERROR:
      return report(socket.is_tcp() ? tcp::take_error(socket) : was_reset(socket, true) ? ECONNRESET : 0);
    case SO_ACCEPTCONN: return report(read_inbox(socket).header.places != 0 ? 1 : 0);
    case SO_SNDBUF: return report(options_of(socket).send_bytes);
    case SO_RCVBUF: return report(options_of(socket).receive_bytes);
    case SO_PASSCRED: return report(options_of(socket).passes_credentials);
    case SO_REUSEADDR: return report(options_of(socket).reuses_address);
    case SO_KEEPALIVE: return report(options_of(socket).keeps_alive);
    case no_delay: return report(options_of(socket).has_no_delay);
    case SO_SNDTIMEO: return report_time(options_of(socket).send_timeout_ns);
    case SO_RCVTIMEO: return report_time(options_of(socket).receive_timeout_ns);
    case SO_PEERCRED: return write_option(credentials_of_peer(socket), value, length);
    default: unsupported(text("getting socket option {}", name));
  }
}

int model_getsockopt(int descriptor, int level, int name, void* value, socklen_t* length) {
  begin("getsockopt", Visibility::Observes, descriptor, level, name);
  const auto [socket, error] = socket_of(descriptor);
  const std::optional<int> option = error == 0 ? option_at(*socket, level, name) : std::nullopt;
  if (option) report_option(*socket, *option, value, length);
  return conclude(error != 0 ? error : option ? 0 : -EOPNOTSUPP, "{}, option {}", descriptor, name);
}

}  // namespace

void add_socket_option_calls(Imports& imports) {
  add_system_call<model_setsockopt>(imports, SYS_setsockopt, {"setsockopt"});
  add_system_call<model_getsockopt>(imports, SYS_getsockopt, {"getsockopt"});
}

}  // namespace shmcheck::sim::files
