// Making, naming and connecting sockets. What is particular to TCP is in tcp.cpp.
#include <netinet/in.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include <cstring>

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/kernel/files/names.hpp"
#include "shmcheck/sim/models/kernel/files/socket.hpp"
#include "shmcheck/sim/models/kernel/files/tcp.hpp"
#include "shmcheck/sim/models/kernel/process.hpp"

namespace shmcheck::sim::files {
namespace {

constexpr int socket_flags = SOCK_CLOEXEC | SOCK_NONBLOCK;
constexpr std::size_t family_bytes = offsetof(sockaddr_un, sun_path);

Hold& make_socket(int family, int type_and_flags) {
  Hold& hold =
      open_inode(make_inode(FileKind::Socket, ACCESSPERMS), O_RDWR | (type_and_flags & SOCK_NONBLOCK));
  hold.file.published = true;
  hold.file.inode.socket = &make<Socket>(hold.file, family, type_and_flags & ~socket_flags);
  return hold;
}

Result check_socket_kind(int family, int type_and_flags, int protocol) {
  const int type = type_and_flags & ~socket_flags;
  if (family == AF_INET6) {
    assume("The hosts have no IPv6.");
    return -EAFNOSUPPORT;
  }
  if (family == AF_INET && (type != SOCK_STREAM || (protocol != 0 && protocol != IPPROTO_TCP)))
    unsupported("an Internet socket other than TCP");
  if (family == AF_INET) return -inject_error({EMFILE});
  if (family != AF_UNIX) unsupported(text("a socket of family {}", family));
  if (type != SOCK_STREAM && type != SOCK_DGRAM && type != SOCK_SEQPACKET)
    unsupported(text("a Unix socket of type {}", type));
  if (protocol != 0 && protocol != PF_UNIX) return -EPROTONOSUPPORT;
  return -inject_error({EMFILE});
}

int model_socket(int family, int type, int protocol) {
  begin("socket", Visibility::Observes, type);
  const Result error = check_socket_kind(family, type, protocol);
  return conclude(error != 0 ? error : take_number(make_socket(family, type), 0, (type & SOCK_CLOEXEC) != 0),
                  "");
}

int model_socketpair(int family, int type, int protocol, int* descriptors) {
  begin("socketpair", Visibility::Observes, type);
  if (const Result error = check_socket_kind(family, type, protocol)) return conclude(error, "");
  if (family != AF_UNIX) return conclude(-EOPNOTSUPP, "");
  const std::array holds{&make_socket(family, type), &make_socket(family, type)};
  std::array<int, 2> ends{};
  for (const int side : {0, 1}) {
    Socket& socket = *holds[side]->file.inode.socket;
    socket.peer.initial = holds[1 - side]->file.inode.id;
    socket.owner.initial = pid_of(this_process());
  }
  for (const int side : {0, 1}) ends[side] = take_number(*holds[side], 0, (type & SOCK_CLOEXEC) != 0);
  check_write(descriptors, sizeof ends, "socketpair");
  std::ranges::copy(ends, descriptors);
  return conclude(0, "[{}, {}]", ends[0], ends[1]);
}

/// What the program gives to `bind`, `connect` or `sendto`.
struct GivenAddress {
  /// A path, or an abstract name with its leading zero. Empty if a Unix socket rejects the address.
  std::string_view name;
  tcp::GivenAddress internet;

  std::uint64_t hash() const { return operand(name) + internet.address.value(); }
};

GivenAddress read_address(const sockaddr* address, socklen_t length, std::string_view operation) {
  if (length < family_bytes || length > sizeof(sockaddr_storage)) return {};
  check_read(address, length, operation);
  if (address->sa_family == AF_UNSPEC && operation == "connect") unsupported("connect with AF_UNSPEC");
  const tcp::GivenAddress internet = tcp::read_address(address, length, operation);
  if (address->sa_family != AF_UNIX || length > sizeof(sockaddr_un)) return {.internet = internet};
  if (length == family_bytes && operation == "bind") unsupported("bind without a name");
  const std::string_view name(reinterpret_cast<const char*>(address) + family_bytes, length - family_bytes);
  const std::string_view used = name.starts_with('\0') ? name : name.substr(0, name.find('\0'));
  check_set(used.data(), used.size(), operation);
  return {keep_text(used), internet};
}

std::string_view spell_address(const GivenAddress& given) {
  const std::string_view name = given.name;
  if (recording() && given.internet.error == 0) return given.internet.address.spelling();
  if (!recording() || !name.starts_with('\0')) return name;
  return text("@{}", name.substr(1, name.find('\0', 1) - 1));
}

/// Each type of socket has abstract names of its own.
Name& abstract_name(std::string_view name, int type) { return name_at(text("socket {} {}", type, name)); }

FoundSocket find_socket(std::string_view name, int type) {
  if (name.empty()) return {.error = -EINVAL};
  const Found found =
      name.starts_with('\0') ? Found{look_up(abstract_name(name, type))} : find(resolve(name));
  if (found.error != 0) return {.error = found.error};
  if (found.inode != nullptr && !name.starts_with('\0') && !permits(*found.inode, W_OK))
    return {.error = -EACCES};
  Socket* const socket = found.inode == nullptr ? nullptr : found.inode->socket;
  if (socket == nullptr || !socket->is_open()) return {.error = -ECONNREFUSED};
  return socket->type == type ? FoundSocket{socket} : FoundSocket{.error = -EPROTOTYPE};
}

// The name of a socket that has been closed is free, though it stays listed.
Result bind_abstract(Socket& socket, std::string_view name) {
  Name& entry = abstract_name(name, socket.type);
  const Inode* const holder = look_up(entry);
  if (holder != nullptr && holder->socket->is_open()) return -EADDRINUSE;
  const Value seen = holder == nullptr ? 0 : holder->id;
  const auto take = [&](Value old) { return write_if(old == seen, socket.file.inode.id); };
  // Another socket took the name after the lookup. The search also runs the lookup after that.
  if (update(entry.file, Order::Relaxed, take) != seen) discard_execution();
  return 0;
}

Result bind_path(Socket& socket, std::string_view path, bool is_bound) {
  const Resolved resolved = resolve(path);
  if (resolved.error != 0) return resolved.error;
  const Found parent = writable_parent(*resolved.name);
  if (parent.error != 0 || is_bound)
    return look_up(*resolved.name) != nullptr ? -EADDRINUSE : parent.error != 0 ? parent.error : -EINVAL;
  const auto mask = static_cast<mode_t>(process_files().umask.get(process_is_threaded()));
  Inode& inode = make_inode(FileKind::SocketName, ACCESSPERMS & ~mask);
  inode.first_name = resolved.name;
  inode.socket = &socket;
  return bind(*resolved.name, inode, parent.inode, Order::Relaxed) == nullptr ? 0 : -EADDRINUSE;
}

Result bind_socket(int descriptor, const GivenAddress& given) {
  const std::string_view name = given.name;
  const auto [socket, error] = socket_of(descriptor);
  if (error == 0 && socket->is_tcp()) return tcp::bind(*socket, given.internet);
  if (error != 0 || name.empty()) return error != 0 ? error : -EINVAL;
  const bool is_bound = load(socket->address) != 0;
  const Result result = !name.starts_with('\0') ? bind_path(*socket, name, is_bound)
                        : is_bound              ? -EINVAL
                                                : bind_abstract(*socket, name);
  if (result == 0) store(socket->address, intern(std::as_bytes(std::span(name))));
  return result;
}

int model_bind(int descriptor, const sockaddr* address, socklen_t length) {
  const GivenAddress name = read_address(address, length, "bind");
  begin("bind", Visibility::Changes, descriptor, name.hash());
  return conclude(bind_socket(descriptor, name), "{}, \"{}\"", descriptor, spell_address(name));
}

Result start_listening(int descriptor, int backlog) {
  const auto [socket, error] = socket_of(descriptor);
  if (error != 0) return error;
  if (!socket->has_connections()) return -EOPNOTSUPP;
  if (socket->is_tcp()) return tcp::listen(*socket, backlog);
  if (load(socket->address) == 0 || peer_of(*socket) != nullptr) return -EINVAL;
  edit_inbox(*socket, Order::Release, [&](Inbox& inbox) { make_places(inbox, backlog); });
  return 0;
}

int model_listen(int descriptor, int backlog) {
  begin("listen", Visibility::Changes, descriptor, backlog);
  return conclude(start_listening(descriptor, backlog), "{}, {}", descriptor, backlog);
}

Result connect_datagrams(Socket& socket, std::string_view name) {
  const auto [target, error] = find_socket(name, socket.type);
  if (error != 0) return error;
  if (const Socket* other = peer_of(*target); other != nullptr && other != &socket) return -EPERM;
  const Id id = target->file.inode.id;
  const Value old = update(socket.peer, Order::Relaxed, [&](Value peer) { return write_if(peer == 0, id); });
  if (old != 0 && old != id) unsupported("connecting a datagram socket to another peer");
  return 0;
}

Result connect_socket(int descriptor, const GivenAddress& given) {
  const std::string_view name = given.name;
  const FoundSocket own = socket_of(descriptor);
  if (own.error != 0) return own.error;
  Socket& socket = *own.socket;
  if (socket.is_tcp()) return tcp::connect(descriptor, socket, given.internet);
  if (!socket.has_connections()) return connect_datagrams(socket, name);
  FoundSocket listener;
  pid_t server = 0;
  const auto finds_place = [&] {
    if ((listener = find_socket(name, socket.type)).error != 0) return true;
    const Inbox inbox = read_inbox(*listener.socket);
    if (inbox.header.places == 0 || inbox.header.is_shut != 0) listener.error = -ECONNREFUSED;
    server = inbox.header.listener;
    return listener.error != 0 || inbox.packets.size() < inbox.header.places;
  };
  const Patience patience = socket_patience(options_of(socket).send_timeout_ns);
  if (const Result error = persist(descriptor, socket.file, finds_place, patience)) return error;
  if (listener.error != 0) return listener.error;
  if (peer_of(socket) != nullptr) return -EISCONN;
  if (read_inbox(socket).header.places != 0) return -EINVAL;
  queue_connection(socket, *listener.socket, server, load(listener.socket->address));
  return 0;
}

int model_connect(int descriptor, const sockaddr* address, socklen_t length) {
  const GivenAddress name = read_address(address, length, "connect");
  begin("connect", Visibility::Changes, descriptor, name.hash());
  describe("({}, \"{}\")", descriptor, spell_address(name));
  return conclude(connect_socket(descriptor, name), "{}, \"{}\"", descriptor, spell_address(name));
}

Result accept_connection(int descriptor, sockaddr* address, socklen_t* length, int flags) {
  const FoundSocket found = socket_of(descriptor);
  if (found.error == -EBADF) return found.error;
  if ((flags & ~socket_flags) != 0) return -EINVAL;
  if (found.error != 0) return found.error;
  Socket& listener = *found.socket;
  if (!listener.has_connections()) return -EOPNOTSUPP;
  if (const int error = inject_error({EMFILE})) return -error;
  const bool waits = (listener.file.status_flags.get(true) & O_NONBLOCK) == 0;
  Id sent = 0;
  const auto take = [&] {
    const Inbox inbox = edit_inbox(listener, Order::Acquire, [](Inbox& queue) {
      if (queue.header.places != 0 && !queue.packets.empty()) queue.packets.erase(queue.packets.begin());
    });
    if (inbox.header.places == 0) return true;
    if (!inbox.packets.empty()) sent = inbox.packets.front().files;
    return sent != 0 || (inbox.header.is_shut != 0 && waits);
  };
  const Patience patience = socket_patience(options_of(listener).receive_timeout_ns);
  if (const Result error = persist(descriptor, listener.file, take, patience)) return error;
  if (sent == 0) return -EINVAL;
  Hold& hold = receive_hold(sent);
  Socket& end = *hold.file.inode.socket;
  edit_inbox(end, Order::Relaxed, [](Inbox& inbox) { inbox.header.awaits_accept = 0; });
  if ((flags & SOCK_NONBLOCK) != 0) hold.file.status_flags.set(true, O_NONBLOCK);
  if (address != nullptr) write_address(*peer_of(end), address, length, "accept");
  return take_number(hold, 0, (flags & SOCK_CLOEXEC) != 0);
}

int model_accept4(int descriptor, sockaddr* address, socklen_t* length, int flags) {
  begin("accept", Visibility::Changes, descriptor, flags);
  describe("({})", descriptor);
  return conclude(accept_connection(descriptor, address, length, flags), "{}", descriptor);
}

int model_accept(int descriptor, sockaddr* address, socklen_t* length) {
  return model_accept4(descriptor, address, length, 0);
}

Result shut_down(int descriptor, int how) {
  const auto [socket, error] = socket_of(descriptor);
  if (error != 0) return error;
  if (how != SHUT_RD && how != SHUT_WR && how != SHUT_RDWR) return -EINVAL;
  if (socket->is_tcp()) return tcp::shut_down(*socket, how);
  if (!socket->has_connections()) unsupported("shutdown of a datagram socket");
  Socket* const peer = peer_of(*socket);
  if (peer == nullptr && read_inbox(*socket).header.places == 0)
    unsupported("shutdown of a socket that is not connected and does not listen");
  if (how != SHUT_WR) shut_inbox(*socket);
  if (how != SHUT_RD && peer != nullptr) shut_inbox(*peer);
  return 0;
}

int model_shutdown(int descriptor, int how) {
  begin("shutdown", Visibility::Changes, descriptor, how);
  return conclude(shut_down(descriptor, how), "{}, {}", descriptor,
                  how == SHUT_RD   ? "SHUT_RD"
                  : how == SHUT_WR ? "SHUT_WR"
                                   : "SHUT_RDWR");
}

template <bool IsOfPeer>
int get_address(int descriptor, sockaddr* address, socklen_t* length) {
  constexpr std::string_view operation = IsOfPeer ? "getpeername" : "getsockname";
  begin(operation, Visibility::Observes, descriptor);
  auto [socket, result] = socket_of(descriptor);
  if (result == 0 && IsOfPeer && socket->is_tcp() && !tcp::is_connected(*socket)) result = -ENOTCONN;
  if (result == 0 && IsOfPeer && (socket = peer_of(*socket)) == nullptr) result = -ENOTCONN;
  if (result == 0) write_address(*socket, address, length, operation);
  return conclude(result, "{}", descriptor);
}

}  // namespace

void make_places(Inbox& inbox, int backlog) {
  constexpr std::uint32_t most_waiting = 4096;
  inbox.header.places = std::min(static_cast<std::uint32_t>(backlog), most_waiting) + 1;
  inbox.header.listener = pid_of(this_process());
}

void queue_connection(Socket& client, Socket& listener, pid_t server, Value address) {
  Hold& hold = make_socket(client.family, client.type);
  Socket& end = *hold.file.inode.socket;
  Inbox unaccepted(0);
  unaccepted.header.awaits_accept = 1;
  end.inbox.initial = unaccepted.value();
  end.owner.initial = server;
  end.peer.initial = client.file.inode.id;
  end.address.initial = address;
  if (client.is_tcp()) {
    end.options.initial = load(listener.options);
  } else if (options_of(listener).passes_credentials != 0) {
    const SocketOptions options{.passes_credentials = 1};
    end.options.initial = intern(std::as_bytes(std::span(&options, 1)));
  }
  const Packet request{.files = send_hold(hold, listener.file.first_hold->id)};
  drop_reference(hold);
  store(client.owner, pid_of(this_process()));
  const auto has_place = [](const Inbox& inbox) {
    return inbox.packets.size() < inbox.header.places && inbox.header.is_shut == 0;
  };
  // Another client took the last place. The search also runs this whole call after that one.
  if (!has_place(edit_inbox(listener, Order::Release, [&](Inbox& inbox) {
        if (has_place(inbox)) inbox.packets.push_back(request);
      })))
    discard_execution();
  store(client.peer, hold.file.inode.id);
  note_edge(listener.file.inode, POLLIN);
}

void shut_inbox(Socket& socket) {
  edit_inbox(socket, Order::Release, [](Inbox& inbox) { inbox.header.is_shut = 1; });
  note_edge(socket.file.inode, POLLIN);
}

FoundSocket socket_at(const sockaddr* address, socklen_t length, int type, std::string_view operation) {
  return find_socket(read_address(address, length, operation).name, type);
}

void write_address(Socket& socket, sockaddr* result, socklen_t* length, std::string_view operation) {
  std::array<char, sizeof(sockaddr_un) + 1> whole{AF_UNIX};
  std::size_t size = sizeof(sockaddr_in);
  if (socket.is_tcp()) {
    const sockaddr_in address = tcp::Address::of(load(socket.address)).to_sockaddr();
    std::memcpy(whole.data(), &address, size);
  } else {
    const std::span<const char> name = interned_as<char>(load(socket.address));
    std::ranges::copy(name, whole.begin() + family_bytes);
    size = family_bytes + name.size() + (!name.empty() && name.front() != '\0' ? 1 : 0);
  }
  const std::size_t copied = std::min<std::size_t>(size, read_object(length, operation));
  check_write(result, copied, operation);
  std::memcpy(result, whole.data(), copied);
  write_object(length, static_cast<socklen_t>(size), operation);
}

void add_socket_calls(Imports& imports) {
  add_system_call<model_socket>(imports, SYS_socket, {"socket"});
  add_system_call<model_socketpair>(imports, SYS_socketpair, {"socketpair"});
  add_system_call<model_bind>(imports, SYS_bind, {"bind"});
  add_system_call<model_listen>(imports, SYS_listen, {"listen"});
  add_system_call<model_connect>(imports, SYS_connect, {"connect"});
  add_system_call<model_accept>(imports, SYS_accept, {"accept"});
  add_system_call<model_accept4>(imports, SYS_accept4, {"accept4"});
  add_system_call<model_shutdown>(imports, SYS_shutdown, {"shutdown"});
  add_system_call<get_address<false>>(imports, SYS_getsockname, {"getsockname"});
  add_system_call<get_address<true>>(imports, SYS_getpeername, {"getpeername"});
}

}  // namespace shmcheck::sim::files
