// TCP within one host, over IPv4. It shares the inboxes and the accept queue of socket.hpp. On the loopback
// device every packet arrives within the call that sends it, so there are no states in between.
#pragma once

#include <netinet/in.h>

#include "shmcheck/sim/models/kernel/files/socket.hpp"

namespace shmcheck::sim::files::tcp {

/// In the host's byte order.
struct Address {
  std::uint32_t host = INADDR_ANY;
  std::uint16_t port = 0;

  /// As `Socket::address` holds it.
  std::uint64_t value() const { return std::uint64_t{host} << 16 | port; }
  static Address of(Value value) {
    return {static_cast<std::uint32_t>(value >> 16), static_cast<std::uint16_t>(value)};
  }
  sockaddr_in to_sockaddr() const { return {AF_INET, htons(port), {htonl(host)}}; }
  std::string_view spelling() const;
};

struct GivenAddress {
  Address address;
  Result error = -EINVAL;
};

/// The bytes have been checked.
GivenAddress read_address(const sockaddr* address, socklen_t length, std::string_view operation);

// In tcp_ports.cpp.
Result bind(Socket& socket, const GivenAddress& given);
Result listen(Socket& socket, int backlog);
/// Null unless an open socket is bound there.
Socket* socket_at(Address address);
std::uint16_t fresh_port();
bool is_local(std::uint32_t host);

// In tcp.cpp.
Result connect(int descriptor, Socket& socket, const GivenAddress& given);
Result shut_down(Socket& socket, int how);
Result send(Transfer& write, Bytes bytes, int flags);
/// Returns 0 or an error. The end of the stream leaves `received` empty.
Result receive(Transfer& read, int flags, Received& received);
int events(Socket& socket);
/// As SO_ERROR.
int take_error(Socket& socket);
bool is_connected(Socket& socket);

}  // namespace shmcheck::sim::files::tcp
