// Sockets. Each has one cell for what has been sent to it, so the two directions of a connection
// commute. As with pipes, nobody is told of a close: a call asks whether the peer is still open.
#pragma once

#include <sys/socket.h>

#include <vector>

#include "shmcheck/sim/models/kernel/files/operations.hpp"

namespace shmcheck::sim::files {

/// What one send has queued, or one connection that waits for `accept`. It has no padding.
struct Packet {
  /// Interned: the unread bytes, and the ids of the holds that were sent with them. For a connection,
  /// `files` is the one hold of the server's end.
  std::uint64_t bytes = 0;
  std::uint64_t files = 0;
  /// The sending socket's inode, and its process.
  Id from = 0;
  pid_t sender = 0;
  /// How much of the sender's buffer it takes until it has been read whole.
  std::uint32_t charge = 0;
};

/// The value of `Socket::inbox`, unpacked.
struct Inbox {
  struct Header {
    /// For a socket that listens: how many connections can wait, and who called `listen`.
    std::uint32_t places = 0;
    pid_t listener = 0;
    /// One end has shut this direction down.
    std::uint32_t is_shut = 0;
    std::uint32_t awaits_accept = 0;
  };

  explicit Inbox(Value value);
  Value value() const;
  std::uint64_t charge() const;

  Header header;
  std::pmr::vector<Packet> packets{arena()};
};

/// An atomic step, which writes only if `edit` changes something. Returns the inbox as it was.
Inbox edit_inbox(Socket& socket, Order order, FunctionRef<void(Inbox&)> edit);
Inbox read_inbox(Socket& socket);

struct SocketOptions {
  /// Linux's default for both.
  std::uint32_t send_bytes = 212'992;
  std::uint32_t receive_bytes = 212'992;
  std::uint32_t passes_credentials = 0;
  std::uint32_t reuses_address = 0;
  /// These two are only remembered.
  std::uint32_t keeps_alive = 0;
  std::uint32_t has_no_delay = 0;
  /// 0 for no limit.
  std::uint64_t send_timeout_ns = 0;
  std::uint64_t receive_timeout_ns = 0;
};

struct Socket {
  OpenFile& file;
  int family;
  int type;
  /// What the peer gets from SO_PEERCRED.
  Cell owner;
  /// The interned `sun_path`, without a path's final zero; for TCP, a host and a port.
  Cell address;
  /// The id of the peer's inode.
  Cell peer;
  Cell inbox;
  /// Interned `SocketOptions`; 0 for the defaults.
  Cell options;
  /// What has befallen a TCP connection; see tcp.cpp.
  Cell marks;

  bool is_open() const { return is_still_open(file.first_hold->id); }
  bool is_tcp() const { return family == AF_INET; }
  bool has_connections() const { return type != SOCK_DGRAM; }
};

/// A socket, or why there is none.
struct FoundSocket {
  Socket* socket = nullptr;
  Result error = 0;
};

FoundSocket socket_of(int descriptor);
/// Null if it has none.
Socket* peer_of(Socket& socket);
/// The open socket of this type that is bound to the program's address.
FoundSocket socket_at(const sockaddr* address, socklen_t length, int type, std::string_view operation);
/// Gives the program the socket's address, as `getsockname` does.
void write_address(Socket& socket, sockaddr* result, socklen_t* length, std::string_view operation);

/// The edit that makes an inbox one of connections.
void make_places(Inbox& inbox, int backlog);
/// Makes the server's end, with that address, and queues it at the listener, which has had a place for it.
void queue_connection(Socket& client, Socket& listener, pid_t server, Value address);
void shut_inbox(Socket& socket);

/// As `persist`, but with MSG_DONTWAIT among the flags it tries once.
Result persist_on_socket(const Transfer& transfer, int flags, const Patience& patience,
                         FunctionRef<bool()> attempt);

struct Received {
  std::pmr::vector<std::byte> bytes{arena()};
  /// The first packet, whole, with the files of the last.
  std::optional<Packet> packet;
};

/// Moves up to `limit` bytes out of the inbox. A stream's packets join up to one that has files.
void take_packets(Inbox& inbox, std::size_t limit, bool is_stream, bool keeps_senders_apart, Received& into);

SocketOptions options_of(Socket& socket);
/// A wait with a time limit never restarts.
Patience socket_patience(std::uint64_t timeout_ns);

/// Whether the peer was closed with something unread, which is reported once: `clears` does that.
bool was_reset(Socket& socket, bool clears);

}  // namespace shmcheck::sim::files
