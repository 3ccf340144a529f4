// Sending and receiving through sockets. A send happens before the receive that takes its bytes.
#include <sys/stat.h>
#include <sys/syscall.h>

#include <climits>
#include <cstring>

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/kernel/files/socket.hpp"
#include "shmcheck/sim/models/kernel/files/tcp.hpp"
#include "shmcheck/sim/models/kernel/process.hpp"
#include "shmcheck/sim/models/kernel/signals.hpp"

namespace shmcheck::sim::files {
namespace {

/// What Linux charges for a small packet, and the most that it puts in one of a stream.
constexpr std::uint32_t packet_overhead = 768;
constexpr std::size_t most_stream_packet_bytes = 36'544;
constexpr std::size_t most_sent_files = 253;

template <class Item>
std::uint64_t intern_items(std::span<Item> items) {
  return static_cast<std::uint64_t>(intern(std::as_bytes(items)));
}

void drop_files(std::uint64_t files) {
  for (const Id sent : interned_as<Id>(files)) drop_sent_hold(sent);
}

struct Sending {
  Bytes bytes;
  int flags = 0;
  const sockaddr* address = nullptr;
  socklen_t address_length = 0;
  std::span<Hold* const> files{};
};

/// -EPIPE if the receiver takes no more.
Result put_packet(const Transfer& write, int flags, Socket& to, const Packet& packet, std::uint32_t room,
                  const Patience& patience) {
  Result refusal = 0;
  const Result error = persist_on_socket(write, flags, patience, [&] {
    if (!to.is_open()) return refusal = -EPIPE, true;
    const auto fits = [&](const Inbox& inbox) { return inbox.header.is_shut == 0 && inbox.charge() < room; };
    const Inbox before = edit_inbox(to, Order::Release, [&](Inbox& inbox) {
      if (fits(inbox)) inbox.packets.push_back(packet);
    });
    if (before.header.is_shut != 0) return refusal = -EPIPE, true;
    if (!fits(before))
      assume("A packet takes its size and 768 bytes of its socket's buffer, which is near what Linux takes.");
    return fits(before);
  });
  if (error == 0 && refusal == 0) note_edge(to.file.inode, POLLIN);
  return error != 0 ? error : refusal;
}

/// A datagram socket whose peer has been closed loses that peer, and what it had not read.
void disconnect(Socket& socket) {
  store(socket.peer, 0);
  for (const Packet& packet :
       edit_inbox(socket, Order::Relaxed, [](Inbox& inbox) { inbox.packets.clear(); }).packets)
    drop_files(packet.files);
}

FoundSocket receiver_of(Socket& socket, const Sending& sending, std::string_view operation) {
  const bool has_address = sending.address != nullptr && sending.address_length != 0;
  FoundSocket to;
  if (has_address && !socket.has_connections()) {
    to = socket_at(sending.address, sending.address_length, socket.type, operation);
  } else {
    to.socket = peer_of(socket);
    if (has_address && socket.type == SOCK_STREAM)
      return {.error = to.socket != nullptr ? -EISCONN : -EOPNOTSUPP};
    if (to.socket == nullptr) return {.error = -ENOTCONN};
  }
  if (to.error != 0 || socket.has_connections()) return to;
  const Socket* const only_sender = peer_of(*to.socket);
  return only_sender == nullptr || only_sender == &socket || !to.socket->is_open()
             ? to
             : FoundSocket{.error = -EPERM};
}

Result send_to_socket(Transfer& write, const Sending& sending) {
  Socket& socket = *write.file.inode.socket;
  if ((sending.flags & ~(MSG_DONTWAIT | MSG_NOSIGNAL | MSG_EOR | MSG_MORE)) != 0)
    unsupported(text("{} with flags {:#x}", write.operation, sending.flags));
  if (socket.is_tcp()) return tcp::send(write, sending.bytes, sending.flags);
  const auto [to, refusal] = receiver_of(socket, sending, write.operation);
  if (refusal != 0) return refusal;
  const SocketOptions options = options_of(socket);
  const bool is_stream = socket.type == SOCK_STREAM;
  if (!is_stream && sending.bytes.size() > options.send_bytes - 32) return -EMSGSIZE;
  const std::size_t most_bytes =
      is_stream ? std::min<std::size_t>(most_stream_packet_bytes, options.send_bytes / 2 - 64) : SIZE_MAX;
  Patience patience = socket_patience(options.send_timeout_ns);
  std::size_t sent = 0;
  Result error = 0;
  if (is_stream && sending.bytes.empty()) {
    if (!to->is_open() || read_inbox(*to).header.is_shut != 0) error = -EPIPE;
  } else {
    const std::span<Id> files = arena_array<Id>(sending.files.size());
    for (std::size_t index = 0; index < files.size(); ++index)
      files[index] = send_hold(*sending.files[index], to->file.first_hold->id);
    Packet packet{
        .files = intern_items(files), .from = write.file.inode.id, .sender = pid_of(this_process())};
    do {
      const Bytes part = sending.bytes.subspan(sent, std::min(most_bytes, sending.bytes.size() - sent));
      packet.bytes = intern_items(part);
      packet.charge = static_cast<std::uint32_t>(part.size()) + packet_overhead;
      patience.on_signal = on_signal_after(sent);
      if ((error = put_packet(write, sending.flags, *to, packet, options.send_bytes, patience)) != 0) break;
      sent += part.size();
      packet.files = 0;
    } while (sent < sending.bytes.size());
    drop_files(packet.files);
  }
  if (error == -EPIPE && !socket.has_connections()) {
    if (peer_of(socket) == to) disconnect(socket);
    return -ECONNREFUSED;
  }
  write.is_broken = error == -EPIPE && is_stream && sent == 0 && (sending.flags & MSG_NOSIGNAL) == 0;
  return sent > 0 ? static_cast<Result>(sent) : error;
}

/// Returns 0 or an error. The end of a stream leaves `received` without a packet.
Result receive_from_socket(Transfer& read, int flags, Received& received) {
  Socket& socket = *read.file.inode.socket;
  if ((flags & ~(MSG_DONTWAIT | MSG_PEEK | MSG_WAITALL | MSG_TRUNC | MSG_CMSG_CLOEXEC | MSG_NOSIGNAL)) != 0)
    unsupported(text("{} with flags {:#x}", read.operation, flags));
  if (socket.is_tcp()) return tcp::receive(read, flags, received);
  const bool is_stream = socket.type == SOCK_STREAM;
  const bool peeks = (flags & MSG_PEEK) != 0;
  Socket* const peer = socket.has_connections() ? peer_of(socket) : nullptr;
  if (socket.has_connections() && peer == nullptr) return is_stream ? -EINVAL : -ENOTCONN;
  const SocketOptions options = options_of(socket);
  const std::size_t limit = total_size(read.parts);
  const auto take_into = [&](Inbox& inbox, Received& into) {
    take_packets(inbox, limit, is_stream, options.passes_credentials != 0, into);
  };
  Result failure = 0;
  bool has_ended = false;
  const auto attempt = [&] {
    if (socket.type == SOCK_SEQPACKET && was_reset(socket, true))
      return failure = -ECONNRESET, has_ended = true;
    Inbox inbox = peeks ? read_inbox(socket) : edit_inbox(socket, Order::Acquire, [&](Inbox& edited) {
      Received trial{{received.bytes, arena()}, received.packet};
      take_into(edited, trial);
    });
    if (!inbox.packets.empty()) {
      const std::size_t waiting = inbox.packets.size();
      take_into(inbox, received);
      has_ended = !inbox.packets.empty() || received.packet->files != 0;
      if (!peeks && peer != nullptr && inbox.packets.size() != waiting &&
          inbox.charge() * 4 <= options.send_bytes)
        note_edge(peer->file.inode, POLLOUT);
      return true;
    }
    if (peer == nullptr || (inbox.header.is_shut == 0 && peer->is_open())) return false;
    // A packet arrived between the look and the close. The search also runs the look after that send.
    if (!read_inbox(socket).packets.empty()) discard_execution();
    if (was_reset(socket, true)) failure = -ECONNRESET;
    return has_ended = true;
  };
  Patience patience = socket_patience(options.receive_timeout_ns);
  const bool wants_all = is_stream && !peeks && (flags & MSG_WAITALL) != 0;
  do {
    patience.on_signal = on_signal_after(received.bytes.size());
    if (const Result error = persist_on_socket(read, flags, patience, attempt)) failure = error;
  } while (wants_all && failure == 0 && !has_ended && received.bytes.size() < limit);
  if (!received.packet) return failure;
  scatter(received.bytes, read);
  return 0;
}

Result read_socket(Transfer& read) {
  if (total_size(read.parts) == 0) return 0;
  auto& received = make<Received>();
  if (const Result error = receive_from_socket(read, 0, received)) return error;
  if (received.packet) drop_files(received.packet->files);
  return std::ssize(received.bytes);
}

/// What a socket of packets checks before it looks at the message.
Result check_packet_sender(Socket& socket) {
  if (socket.type != SOCK_SEQPACKET) return 0;
  return was_reset(socket, true) ? -ECONNRESET : peer_of(socket) == nullptr ? -ENOTCONN : 0;
}

Result write_socket(Transfer& write, Bytes bytes) {
  const Result error = check_packet_sender(*write.file.inode.socket);
  return error != 0 ? error : send_to_socket(write, {bytes});
}

Result unread_in_socket(OpenFile& file) {
  const Inbox inbox = read_inbox(*file.inode.socket);
  if (inbox.header.places != 0) return -EINVAL;
  Result bytes = 0;
  for (const Packet& packet : inbox.packets) {
    bytes += std::ssize(interned(packet.bytes));
    if (!file.inode.socket->has_connections()) break;
  }
  return bytes;
}

int socket_events(OpenFile& file, int wanted) {
  constexpr int readable = POLLIN | POLLRDNORM;
  constexpr int writable = POLLOUT | POLLWRNORM | POLLWRBAND;
  Socket& socket = *file.inode.socket;
  if (socket.is_tcp()) return tcp::events(socket) & (wanted | POLLHUP | POLLERR);
  Socket* const peer = peer_of(socket);
  // The peer comes first, so that a hang-up is never seen without the bytes that were sent before it.
  const bool is_alone = peer != nullptr && !peer->is_open();
  const Inbox own = read_inbox(socket);
  const bool has_ended = socket.has_connections() && (is_alone || own.header.is_shut != 0);
  int events = (own.packets.empty() ? 0 : readable) | (has_ended ? readable | POLLRDHUP : 0);
  if (is_alone) {
    events |= writable | (socket.has_connections() ? POLLHUP : 0) | (was_reset(socket, false) ? POLLERR : 0);
  } else if (peer == nullptr) {
    if (own.header.places == 0) events |= writable | (socket.has_connections() ? POLLHUP : 0);
  } else if (has_ended || (wanted & writable) != 0) {
    const Inbox other = read_inbox(*peer);
    if (has_ended && other.header.is_shut != 0) events |= POLLHUP;
    if (other.charge() * 4 <= options_of(socket).send_bytes) events |= writable;
  }
  return events & (wanted | POLLHUP | POLLERR);
}

/// Reads the descriptors of the program's control messages. Credentials can only be the sender's own.
Result read_control(const msghdr& message, std::pmr::vector<Hold*>& files) {
  if (message.msg_controllen != 0) check_read(message.msg_control, message.msg_controllen, "sendmsg");
  for (std::size_t at = 0; at + sizeof(cmsghdr) <= message.msg_controllen;) {
    const std::byte* const start = static_cast<const std::byte*>(message.msg_control) + at;
    cmsghdr header{};
    std::memcpy(&header, start, sizeof header);
    if (header.cmsg_len < sizeof header || header.cmsg_len > message.msg_controllen - at) return -EINVAL;
    at += CMSG_ALIGN(header.cmsg_len);
    const std::span<int> words = arena_array<int>((header.cmsg_len - sizeof header) / sizeof(int));
    std::memcpy(words.data(), start + sizeof header, words.size_bytes());
    if (header.cmsg_level != SOL_SOCKET) continue;
    if (header.cmsg_type == SCM_CREDENTIALS) {
      if (header.cmsg_len != CMSG_LEN(sizeof(ucred))) return -EINVAL;
      if (!std::ranges::equal(words, std::array<int, 3>{pid_of(this_process()), owner_id, owner_id}))
        return -EPERM;
      continue;
    }
    if (header.cmsg_type != SCM_RIGHTS || files.size() + words.size() > most_sent_files) return -EINVAL;
    for (const int descriptor : words) {
      if (files.emplace_back(hold_of(descriptor)) == nullptr) return -EBADF;
    }
  }
  return 0;
}

ssize_t send_call(std::string_view operation, int descriptor, const msghdr& message, int flags) {
  const Bytes bytes = gather({message.msg_iov, message.msg_iovlen}, operation);
  begin(operation, Visibility::Changes, descriptor, bytes.size(), flags);
  describe("({}, {} bytes)", descriptor, bytes.size());
  auto [socket, result] = socket_of(descriptor);
  auto& files = make<std::pmr::vector<Hold*>>(arena());
  if (result == 0) result = check_packet_sender(*socket);
  if (result == 0 && !socket->is_tcp()) result = read_control(message, files);
  if (result != 0) return conclude<ssize_t>(result, "{}, {} bytes", descriptor, bytes.size());
  Transfer write{descriptor, socket->file, {}, std::nullopt, operation};
  result = send_to_socket(
      write, {bytes, flags, static_cast<const sockaddr*>(message.msg_name), message.msg_namelen, files});
  const auto returned = conclude<ssize_t>(result, "{}, {} bytes{}", descriptor, bytes.size(),
                                          files.empty()       ? ""
                                          : files.size() == 1 ? " and a descriptor"
                                                              : " and descriptors");
  if (!write.is_broken) return returned;
  raise_signal(SIGPIPE);
  return fail_with(EPIPE);
}

/// Fills the program's control buffer, and says in `message` how much of it, and whether all fitted.
class ControlWriter {
 public:
  explicit ControlWriter(msghdr& message)
      : message_(message), room_(message.msg_control == nullptr ? 0 : message.msg_controllen) {
    message.msg_controllen = 0;
  }

  std::size_t room_for_data() const { return std::max(room_, sizeof(cmsghdr)) - sizeof(cmsghdr); }

  void add(int type, Bytes data) {
    if (data.size() > room_for_data()) message_.msg_flags |= MSG_CTRUNC;
    if (room_ < sizeof(cmsghdr)) return;
    data = data.first(std::min(data.size(), room_for_data()));
    const cmsghdr header{CMSG_LEN(data.size()), SOL_SOCKET, type};
    std::byte* const start = static_cast<std::byte*>(message_.msg_control) + message_.msg_controllen;
    check_write(start, header.cmsg_len, "recvmsg");
    std::memcpy(start, &header, sizeof header);
    std::ranges::copy(data, start + sizeof header);
    const std::size_t used = std::min<std::size_t>(CMSG_SPACE(data.size()), room_);
    message_.msg_controllen += used;
    room_ -= used;
  }

 private:
  msghdr& message_;
  std::size_t room_;
};

void write_control(msghdr& message, Socket& socket, const Packet& packet, int flags) {
  ControlWriter control(message);
  if (options_of(socket).passes_credentials != 0) {
    const ucred sender{packet.sender, owner_id, owner_id};
    control.add(SCM_CREDENTIALS, std::as_bytes(std::span(&sender, 1)));
  }
  const std::span<const Id> files = interned_as<Id>(packet.files);
  const std::span<int> numbers =
      arena_array<int>(std::min(files.size(), control.room_for_data() / sizeof(int)));
  if (numbers.size() < files.size()) message.msg_flags |= MSG_CTRUNC;
  if ((flags & MSG_PEEK) != 0) {
    if (!numbers.empty()) unsupported("MSG_PEEK at a message that has descriptors");
    return;
  }
  for (std::size_t index = 0; index < files.size(); ++index) {
    if (index < numbers.size()) {
      numbers[index] = take_number(receive_hold(files[index]), 0, (flags & MSG_CMSG_CLOEXEC) != 0);
    } else {
      drop_sent_hold(files[index]);
    }
  }
  if (!numbers.empty()) control.add(SCM_RIGHTS, std::as_bytes(numbers));
}

/// `message` is the model's own copy.
ssize_t receive_call(std::string_view operation, int descriptor, msghdr& message, int flags) {
  const std::span<const iovec> parts(message.msg_iov, message.msg_iovlen);
  begin(operation, Visibility::Changes, descriptor, total_size(parts), flags);
  describe("({}, {} bytes)", descriptor, total_size(parts));
  auto [socket, result] = socket_of(descriptor);
  auto& received = make<Received>();
  if (result == 0) {
    Transfer read{descriptor, socket->file, parts, std::nullopt, operation};
    result = receive_from_socket(read, flags, received);
  }
  if (result != 0) return conclude<ssize_t>(result, "{}, {} bytes", descriptor, total_size(parts));
  const Packet packet = received.packet.value_or(Packet{});
  const std::size_t whole =
      socket->type == SOCK_STREAM ? received.bytes.size() : interned(packet.bytes).size();
  message.msg_flags = (flags & MSG_CMSG_CLOEXEC) | (whole > received.bytes.size() ? MSG_TRUNC : 0);
  // The sender may have been bound since.
  Socket* const sender =
      message.msg_name != nullptr && packet.from != 0 ? find_inode(packet.from)->socket : nullptr;
  if (sender != nullptr && load(sender->address) != 0) {
    write_address(*sender, static_cast<sockaddr*>(message.msg_name), &message.msg_namelen, operation);
  } else if (message.msg_name != nullptr) {
    message.msg_namelen = 0;
  }
  write_control(message, *socket, packet, flags);
  return conclude<ssize_t>(static_cast<Result>((flags & MSG_TRUNC) != 0 ? whole : received.bytes.size()),
                           "{}, {} bytes", descriptor, total_size(parts));
}

/// False if it has too many parts.
bool read_message(const msghdr* given, msghdr& message, std::string_view operation) {
  check_read(given, sizeof *given, operation);
  message = *given;
  if (message.msg_iovlen <= IOV_MAX)
    check_read(message.msg_iov, message.msg_iovlen * sizeof(iovec), operation);
  return message.msg_iovlen <= IOV_MAX;
}

ssize_t model_sendmsg(int descriptor, const msghdr* given, int flags) {
  msghdr message{};
  return read_message(given, message, "sendmsg") ? send_call("sendmsg", descriptor, message, flags)
                                                 : fail_with(EMSGSIZE);
}

ssize_t model_sendto(int descriptor, void* buffer, std::size_t size, int flags, sockaddr* address,
                     socklen_t length) {
  iovec part{buffer, size};
  return send_call("send", descriptor, {address, length, &part, 1}, flags);
}

ssize_t model_send(int descriptor, void* buffer, std::size_t size, int flags) {
  return model_sendto(descriptor, buffer, size, flags, nullptr, 0);
}

ssize_t model_recvmsg(int descriptor, msghdr* given, int flags) {
  msghdr message{};
  if (!read_message(given, message, "recvmsg")) return fail_with(EMSGSIZE);
  const ssize_t result = receive_call("recvmsg", descriptor, message, flags);
  if (result < 0) return result;
  if (message.msg_name != nullptr) write_object(&given->msg_namelen, message.msg_namelen, "recvmsg");
  write_object(&given->msg_controllen, message.msg_controllen, "recvmsg");
  write_object(&given->msg_flags, message.msg_flags, "recvmsg");
  return result;
}

ssize_t model_recvfrom(int descriptor, void* buffer, std::size_t size, int flags, sockaddr* address,
                       socklen_t* length) {
  iovec part{buffer, size};
  msghdr message{address, address == nullptr ? 0 : read_object(length, "recv"), &part, 1};
  const ssize_t result = receive_call("recv", descriptor, message, flags);
  if (result >= 0 && address != nullptr) write_object(length, message.msg_namelen, "recv");
  return result;
}

ssize_t model_recv(int descriptor, void* buffer, std::size_t size, int flags) {
  return model_recvfrom(descriptor, buffer, size, flags, nullptr, nullptr);
}

}  // namespace

const FileOperations socket_operations{S_IFSOCK,     false,         read_socket,
                                       write_socket, socket_events, unread_in_socket};

void add_socket_transfer_calls(Imports& imports) {
  imports.model("send", model_send);
  imports.model("recv", model_recv);
  add_system_call<model_sendto>(imports, SYS_sendto, {"sendto"});
  add_system_call<model_recvfrom>(imports, SYS_recvfrom, {"recvfrom"});
  add_system_call<model_sendmsg>(imports, SYS_sendmsg, {"sendmsg"});
  add_system_call<model_recvmsg>(imports, SYS_recvmsg, {"recvmsg"});
}

}  // namespace shmcheck::sim::files
