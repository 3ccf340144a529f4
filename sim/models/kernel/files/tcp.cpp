// A TCP connection, after net/ipv4/tcp.c. As nobody is told of a close, each call works out the state.
#include "shmcheck/sim/models/kernel/files/tcp.hpp"

#include "shmcheck/sim/models/kernel/process.hpp"

namespace shmcheck::sim::files::tcp {
namespace {

/// The bits of `Socket::marks`.
enum Mark : std::uint8_t {
  /// `connect` has returned EINPROGRESS, and no later call has given its result.
  Connecting = 1,
  Refused = 2,
  /// A reset that no close has caused: the answer to bytes that nobody could ever read.
  Aborted = 4,
  /// The socket had been sent a FIN before that.
  AbortedAfterEnd = 8,
  ErrorTaken = 16,
  ReadShut = 32,
};

void mark(Socket& socket, unsigned marks) {
  update(socket.marks, Order::Relaxed,
         [&](Value old) { return write_if((old | marks) != old, old | marks); });
}

struct Connection {
  explicit Connection(Socket& socket)
      : peer(peer_of(socket)),
        marks(static_cast<unsigned>(load(socket.marks))),
        // The peer comes first, so that a close is never seen without the bytes that were sent before it.
        is_alone(peer != nullptr && !peer->is_open()),
        own(read_inbox(socket)),
        sent(peer == nullptr ? Inbox(0) : read_inbox(*peer)) {}

  bool has(Mark wanted) const { return (marks & wanted) != 0; }
  bool listens() const { return own.header.places != 0; }
  bool has_sent_end() const { return sent.header.is_shut != 0; }
  /// A socket that is closed with unread bytes sends a reset, unless both directions have ended.
  bool is_reset_by_close() const {
    return is_alone && (!sent.packets.empty() || sent.header.awaits_accept != 0) &&
           (own.header.is_shut == 0 || !has_sent_end());
  }
  bool is_reset() const { return has(Refused) || has(Aborted) || is_reset_by_close(); }
  bool has_received_end() const {
    return has(Aborted) ? has(AbortedAfterEnd)
                        : own.header.is_shut != 0 || (is_alone && !is_reset_by_close());
  }
  bool is_over() const { return peer == nullptr || is_reset() || (has_received_end() && has_sent_end()); }
  bool cannot_receive() const { return is_reset() || has_received_end() || has(ReadShut); }
  bool cannot_send() const { return is_reset() || has_sent_end(); }
  int error() const {
    if (!is_reset() || has(ErrorTaken)) return 0;
    return has(Refused) ? ECONNREFUSED : has_received_end() ? EPIPE : ECONNRESET;
  }

  Socket* peer;
  unsigned marks;
  bool is_alone;
  Inbox own;
  Inbox sent;
};

int take_error(Socket& socket, const Connection& connection) {
  if (connection.error() != 0) mark(socket, ErrorTaken);
  return connection.error();
}

/// Linux's buffers grow as they are used, unless the program has set their sizes.
std::uint64_t room_between(Socket& sender, Socket& receiver) {
  constexpr std::uint64_t grown_bytes = 2'500'000;
  const std::uint32_t send_bytes = options_of(sender).send_bytes;
  return send_bytes == SocketOptions().send_bytes ? grown_bytes
                                                  : send_bytes + options_of(receiver).receive_bytes;
}

Result finish_connecting(Socket& socket, const Connection& connection) {
  if (connection.peer != nullptr && connection.is_over())
    unsupported("a second connect on a socket whose connection has ended");
  const int error = connection.has(Refused) ? connection.has(ErrorTaken) ? ECONNABORTED : ECONNREFUSED : 0;
  update(socket.marks, Order::Relaxed,
         [&](Value old) { return std::optional(error != 0 ? 0 : old & ~Value{Connecting}); });
  return -error;
}

/// Bytes for a peer that is closed, or shut in both directions, are answered by a reset.
bool is_answered_by_reset(Socket& socket, const Connection& connection) {
  if (!connection.is_alone) {
    if (connection.own.header.is_shut == 0 || (load(connection.peer->marks) & ReadShut) == 0) return false;
    mark(*connection.peer, Aborted);
    note_edge(connection.peer->file.inode, POLLIN);
  }
  mark(socket, Aborted | AbortedAfterEnd);
  note_edge(socket.file.inode, POLLIN);
  return true;
}

void stop_listening(Socket& socket) {
  for (const Packet& waiting :
       edit_inbox(socket, Order::Release, [](Inbox& inbox) { inbox = Inbox(0); }).packets)
    drop_sent_hold(waiting.files);
  note_edge(socket.file.inode, POLLIN);
}

}  // namespace

int take_error(Socket& socket) { return take_error(socket, Connection(socket)); }

bool is_connected(Socket& socket) { return !Connection(socket).is_over(); }

Result connect(int descriptor, Socket& socket, const GivenAddress& given) {
  const Connection connection(socket);
  if (connection.has(Connecting)) return finish_connecting(socket, connection);
  if (connection.peer != nullptr || connection.listens()) return -EISCONN;
  if (given.error != 0) return given.error;
  if (!is_local(given.address.host)) return -ENETUNREACH;
  const Address target{given.address.host == INADDR_ANY ? INADDR_LOOPBACK : given.address.host,
                       given.address.port};
  const bool waits = (socket.file.status_flags.get(true) & O_NONBLOCK) == 0;
  Socket* listener = nullptr;
  const auto finds_place = [&] {
    const Inbox queue = (listener = socket_at(target)) == nullptr ? Inbox(0) : read_inbox(*listener);
    if (queue.header.places == 0) listener = nullptr;
    return listener == nullptr || queue.packets.size() < queue.header.places;
  };
  if (!waits && !finds_place())
    unsupported("a connect that does not block, to a socket whose backlog is full,");
  if (const Result error = waits ? wait_on(descriptor, socket.file, finds_place) : 0) return error;
  if (listener != nullptr) {
    const Address own = Address::of(load(socket.address));
    store(socket.address, Address{own.host == INADDR_ANY ? INADDR_LOOPBACK : own.host,
                                  own.port == 0 ? fresh_port() : own.port}
                              .value());
    queue_connection(socket, *listener, 0, target.value());
  }
  note_edge(socket.file.inode, POLLOUT);
  if (waits) return listener == nullptr ? -ECONNREFUSED : 0;
  mark(socket, listener == nullptr ? Connecting | Refused : Connecting);
  return -EINPROGRESS;
}

Result shut_down(Socket& socket, int how) {
  const Connection connection(socket);
  if (connection.listens()) {
    if (how != SHUT_WR) stop_listening(socket);
    return 0;
  }
  if (connection.is_over()) return -ENOTCONN;
  update(socket.marks, Order::Relaxed, [&](Value old) {
    const Value marks = (old & ~Value{Connecting}) | (how != SHUT_WR ? ReadShut : 0);
    return write_if(marks != old, marks);
  });
  if (how != SHUT_RD) shut_inbox(*connection.peer);
  note_edge(socket.file.inode, POLLIN);
  return 0;
}

Result send(Transfer& write, Bytes bytes, int flags) {
  constexpr std::size_t most_packet_bytes = 1 << 16;
  Socket& socket = *write.file.inode.socket;
  Patience patience = socket_patience(options_of(socket).send_timeout_ns);
  std::size_t sent = 0;
  Result error = 0;
  const auto send_packet = [&] {
    const Connection connection(socket);
    if (connection.peer == nullptr || connection.cannot_send()) {
      const int pending = sent == 0 ? take_error(socket, connection) : 0;
      return error = pending != 0 ? -pending : -EPIPE, true;
    }
    const Bytes part = bytes.subspan(sent, std::min(most_packet_bytes, bytes.size() - sent));
    if (part.empty() || is_answered_by_reset(socket, connection)) return sent += part.size(), true;
    if (connection.sent.charge() >= room_between(socket, *connection.peer)) {
      assume("A TCP connection holds 2.5 MB, or as much as its two buffers if SO_SNDBUF is set.");
      return false;
    }
    assume("TCP bytes arrive within the call that sends them, in pieces of up to 64 KiB.");
    const Packet packet{.bytes = static_cast<std::uint64_t>(intern(part)),
                        .charge = static_cast<std::uint32_t>(part.size())};
    edit_inbox(*connection.peer, Order::Release, [&](Inbox& inbox) { inbox.packets.push_back(packet); });
    note_edge(connection.peer->file.inode, POLLIN);
    return sent += part.size(), true;
  };
  do {
    patience.on_signal = on_signal_after(sent);
    if (const Result failure = persist_on_socket(write, flags, patience, send_packet)) error = failure;
  } while (error == 0 && sent < bytes.size());
  write.is_broken = error == -EPIPE && sent == 0 && (flags & MSG_NOSIGNAL) == 0;
  return sent > 0 ? static_cast<Result>(sent) : error;
}

Result receive(Transfer& read, int flags, Received& received) {
  if ((flags & MSG_TRUNC) != 0) unsupported("MSG_TRUNC on a TCP socket");
  Socket& socket = *read.file.inode.socket;
  const bool peeks = (flags & MSG_PEEK) != 0;
  const bool peeks_at_all = peeks && (flags & (MSG_WAITALL | MSG_DONTWAIT)) == MSG_WAITALL &&
                            (read.file.status_flags.get(true) & O_NONBLOCK) == 0;
  const std::size_t limit = total_size(read.parts);
  Result error = 0;
  bool has_ended = limit == 0;
  const auto receive_some = [&] {
    Connection connection(socket);
    if (connection.listens()) return error = -ENOTCONN, true;
    if (connection.own.packets.empty()) {
      if (received.bytes.empty() && !connection.has_received_end()) error = -take_error(socket, connection);
      if (error == 0 && connection.peer == nullptr && !connection.has(Refused)) error = -ENOTCONN;
      return has_ended = error != 0 || connection.cannot_receive();
    }
    if (peeks_at_all && connection.own.charge() < limit && !connection.cannot_receive()) return false;
    if (!peeks) {
      connection.own = edit_inbox(socket, Order::Acquire, [&](Inbox& inbox) {
        Received trial{{received.bytes, arena()}, received.packet};
        take_packets(inbox, limit, true, false, trial);
      });
      // Another reader took the bytes after the look. The search also runs the look after that.
      if (connection.own.packets.empty()) discard_execution();
      note_edge(connection.peer->file.inode, POLLOUT);
    }
    take_packets(connection.own, limit, true, false, received);
    return true;
  };
  Patience patience = socket_patience(options_of(socket).receive_timeout_ns);
  do {
    patience.on_signal = on_signal_after(received.bytes.size());
    if (const Result failure = persist_on_socket(read, flags, patience, receive_some)) error = failure;
  } while (!peeks && (flags & MSG_WAITALL) != 0 && error == 0 && !has_ended && received.bytes.size() < limit);
  if (received.bytes.empty()) return error;
  scatter(received.bytes, read);
  return 0;
}

int events(Socket& socket) {
  constexpr int readable = POLLIN | POLLRDNORM;
  const Connection connection(socket);
  int events = connection.own.packets.empty() ? 0 : readable;
  if (connection.listens()) return events;
  if (connection.cannot_receive()) events |= readable | POLLRDHUP;
  if (connection.is_over() || (connection.cannot_receive() && connection.cannot_send())) events |= POLLHUP;
  if (connection.peer == nullptr || connection.cannot_send() ||
      connection.sent.charge() * 3 <= room_between(socket, *connection.peer) * 2)
    events |= POLLOUT | POLLWRNORM;
  return connection.error() != 0 ? events | POLLERR : events;
}

}  // namespace shmcheck::sim::files::tcp
