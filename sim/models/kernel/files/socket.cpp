#include "shmcheck/sim/models/kernel/files/socket.hpp"

#include <cstring>
#include <numeric>

#include "shmcheck/sim/api/clock.hpp"

namespace shmcheck::sim::files {

Inbox::Inbox(Value value) {
  if (value == 0) return;
  const Bytes bytes = interned(value);
  std::memcpy(&header, bytes.data(), sizeof header);
  packets.resize((bytes.size() - sizeof header) / sizeof(Packet));
  std::ranges::copy(bytes.subspan(sizeof header), reinterpret_cast<std::byte*>(packets.data()));
}

Value Inbox::value() const {
  if (packets.empty() && (header.places | header.is_shut | header.awaits_accept) == 0) return 0;
  const Bytes rest = std::as_bytes(std::span(packets));
  const std::span<std::byte> all = arena_array<std::byte>(sizeof header + rest.size());
  std::memcpy(all.data(), &header, sizeof header);
  std::ranges::copy(rest, all.begin() + sizeof header);
  return intern(all);
}

std::uint64_t Inbox::charge() const {
  return std::accumulate(packets.begin(), packets.end(), std::uint64_t{0},
                         [](std::uint64_t sum, const Packet& packet) { return sum + packet.charge; });
}

Inbox edit_inbox(Socket& socket, Order order, FunctionRef<void(Inbox&)> edit) {
  return Inbox(update(socket.inbox, order, [&](Value old) {
    Inbox inbox(old);
    edit(inbox);
    const Value changed = inbox.value();
    return write_if(changed != old, changed);
  }));
}

Inbox read_inbox(Socket& socket) { return Inbox(load(socket.inbox, Order::Acquire)); }

FoundSocket socket_of(int descriptor) {
  const Found found = find_open(descriptor);
  if (found.error != 0) return {.error = found.error};
  return found.inode->kind == FileKind::Socket ? FoundSocket{found.inode->socket}
                                               : FoundSocket{.error = -ENOTSOCK};
}

Socket* peer_of(Socket& socket) {
  const auto id = static_cast<Id>(load(socket.peer));
  return id == 0 ? nullptr : find_inode(id)->socket;
}

SocketOptions options_of(Socket& socket) {
  const Value options = load(socket.options);
  return options == 0 ? SocketOptions{} : interned_as<SocketOptions>(options).front();
}

Patience socket_patience(std::uint64_t timeout_ns) {
  return {.deadline_ns = timeout_ns == 0 ? std::nullopt : std::optional(current_time_ns() + timeout_ns)};
}

Result persist_on_socket(const Transfer& transfer, int flags, const Patience& patience,
                         FunctionRef<bool()> attempt) {
  if ((flags & MSG_DONTWAIT) != 0) return attempt() ? 0 : -EAGAIN;
  return persist(transfer.descriptor, transfer.file, attempt, patience);
}

void take_packets(Inbox& inbox, std::size_t limit, bool is_stream, bool keeps_senders_apart, Received& into) {
  while (!inbox.packets.empty()) {
    Packet& next = inbox.packets.front();
    if (into.packet && (into.bytes.size() == limit || into.packet->files != 0 || !is_stream ||
                        (keeps_senders_apart && next.sender != into.packet->sender)))
      return;
    const Bytes bytes = interned(next.bytes);
    const std::size_t count = std::min(bytes.size(), limit - into.bytes.size());
    into.bytes.insert(into.bytes.end(), bytes.begin(), bytes.begin() + static_cast<std::ptrdiff_t>(count));
    if (!into.packet) into.packet = next;
    into.packet->files = std::exchange(next.files, 0);
    if (is_stream && count < bytes.size())
      return void(next.bytes = static_cast<std::uint64_t>(intern(bytes.subspan(count))));
    inbox.packets.erase(inbox.packets.begin());
  }
}

bool was_reset(Socket& socket, bool clears) {
  Socket* const peer = socket.has_connections() ? peer_of(socket) : nullptr;
  if (peer == nullptr || peer->is_open()) return false;
  const Inbox left = clears ? edit_inbox(*peer, Order::Relaxed,
                                         [](Inbox& inbox) {
                                           inbox.packets.clear();
                                           inbox.header.awaits_accept = 0;
                                         })
                            : read_inbox(*peer);
  return !left.packets.empty() || left.header.awaits_accept != 0;
}

}  // namespace shmcheck::sim::files
