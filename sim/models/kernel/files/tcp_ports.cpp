// The addresses of TCP sockets. A port is a name, which lists the socket that was bound to it last.
#include <cstring>

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/kernel/files/names.hpp"
#include "shmcheck/sim/models/kernel/files/tcp.hpp"

namespace shmcheck::sim::files::tcp {
namespace {

constexpr std::uint16_t first_unprivileged_port = 1024;
/// Linux's default for `ip_local_port_range`.
constexpr std::uint16_t first_ephemeral_port = 32768;
constexpr std::uint16_t ephemeral_ports = 28232;

ThreadLocal<std::uint16_t> ports_taken;

Name& name_of_port(std::uint16_t port) { return name_at(text("port {}", port)); }

bool listens(Socket& socket) { return read_inbox(socket).header.places != 0; }

Result take_port(Socket& socket, Address address) {
  Name& name = name_of_port(address.port);
  const Inode* const holder = look_up(name);
  if (holder == &socket.file.inode) return 0;
  if (holder != nullptr && holder->socket->is_open()) {
    Socket& other = *holder->socket;
    const std::uint32_t host = Address::of(load(other.address)).host;
    if (host != address.host && host != INADDR_ANY && address.host != INADDR_ANY)
      unsupported("binding one port to two addresses");
    if (options_of(socket).reuses_address == 0 || options_of(other).reuses_address == 0 || listens(other))
      return -EADDRINUSE;
  } else if (holder != nullptr && options_of(socket).reuses_address == 0) {
    assume("A port is free once its socket is closed, whatever became of its connections.");
  }
  const Value seen = holder == nullptr ? 0 : holder->id;
  store(socket.address, address.value());
  const auto take = [&](Value old) { return write_if(old == seen, socket.file.inode.id); };
  // Another socket took the port after the lookup. The search also runs the lookup after that.
  if (update(name.file, Order::Relaxed, take) != seen) discard_execution();
  return 0;
}

Result take_any_port(Socket& socket, std::uint32_t host) {
  Address address{host, fresh_port()};
  while (look_up(name_of_port(address.port)) != nullptr) address.port = fresh_port();
  return take_port(socket, address);
}

}  // namespace

std::string_view Address::spelling() const {
  return text("{}.{}.{}.{}:{}", host >> 24, host >> 16 & 0xff, host >> 8 & 0xff, host & 0xff, port);
}

GivenAddress read_address(const sockaddr* address, socklen_t length, std::string_view operation) {
  sockaddr_in given{};
  if (length < sizeof given) return {};
  if (address->sa_family != AF_INET) return {.error = -EAFNOSUPPORT};
  check_set(address, offsetof(sockaddr_in, sin_zero), operation);
  std::memcpy(&given, address, sizeof given);
  return {{ntohl(given.sin_addr.s_addr), ntohs(given.sin_port)}, 0};
}

bool is_local(std::uint32_t host) { return host == INADDR_ANY || host >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET; }

// Each thread starts at a place of its own, so the ports that it gets do not depend on the schedule.
std::uint16_t fresh_port() {
  constexpr std::uint32_t ports_between_threads = 997;
  return static_cast<std::uint16_t>(
      first_ephemeral_port + (this_thread() * ports_between_threads + ports_taken.get()++) % ephemeral_ports);
}

Socket* socket_at(Address address) {
  const Inode* const holder = look_up(name_of_port(address.port));
  if (holder == nullptr || !holder->socket->is_open()) return nullptr;
  const std::uint32_t host = Address::of(load(holder->socket->address)).host;
  return host == INADDR_ANY || host == address.host ? holder->socket : nullptr;
}

Result bind(Socket& socket, const GivenAddress& given) {
  const auto [address, error] = given;
  if (error != 0) return error;
  if (!is_local(address.host)) return -EADDRNOTAVAIL;
  if (address.port != 0 && address.port < first_unprivileged_port) return -EACCES;
  if (peer_of(socket) != nullptr && !is_connected(socket))
    unsupported("binding a socket whose connection has ended");
  if (load(socket.address) != 0) return -EINVAL;
  return address.port == 0 ? take_any_port(socket, address.host) : take_port(socket, address);
}

Result listen(Socket& socket, int backlog) {
  if (peer_of(socket) != nullptr || load(socket.marks) != 0) return -EINVAL;
  const Value address = load(socket.address);
  if (const Result error =
          address == 0 ? take_any_port(socket, INADDR_ANY) : take_port(socket, Address::of(address)))
    return error;
  edit_inbox(socket, Order::Release, [&](Inbox& inbox) { make_places(inbox, backlog); });
  return 0;
}

}  // namespace shmcheck::sim::files::tcp
