// The state machine behind call sequences. Its state only steers calls towards things that may exist;
// what each call must return is for the real kernel to say.
#include "shmcheck/tests/kernel/calls.hpp"

#include <fcntl.h>
#include <rapidcheck/state.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>

namespace shmcheck::tests {
namespace {

/// The values that one argument may take. None stands for a descriptor.
using Values = std::vector<int>;

struct Shape {
  std::string name;
  int weight = 1;
  std::vector<Values> arguments;
  /// How many descriptors it may open.
  int opens = 0;
};

using Shapes = std::vector<Shape>;

Shapes file_shapes() {
  const Values descriptor;
  const Values path{0, 1, 2, 3, 4, 5};
  // Renaming the directory is not modelled.
  const Values file_path{0, 1, 2, 3, 5};
  const Values slot{0, 1};
  const Values mode{0666, 0600, 0600, 0600, 0400, 0200};
  const Values size{-1, 0, 3, 9, 5000};
  const Values count{0, 1, 4, 7};
  const Values flags{O_RDWR | O_CREAT,
                     O_RDWR | O_CREAT,
                     O_RDWR | O_CREAT | O_EXCL,
                     O_RDWR | O_CREAT | O_APPEND,
                     O_WRONLY | O_CREAT | O_TRUNC,
                     O_RDONLY | O_CREAT | O_CLOEXEC,
                     O_RDWR,
                     O_RDONLY,
                     O_RDWR | O_TRUNC,
                     O_RDONLY | O_DIRECTORY};
  const Values protection{PROT_READ, PROT_READ | PROT_WRITE};
  // Tens are the start; units, less two, are the length.
  const Values range{2, 4, 13, 15, 22, 33, 30, 0};
  return {
      {"shm_open", 5, {{0, 1}, flags, mode}, 1},
      {"open", 6, {path, flags, mode}, 1},
      {"memfd_create", 1, {{0, MFD_CLOEXEC}}, 1},
      {"pipe", 1, {}, 2},
      {"dup", 1, {descriptor}, 1},
      {"dup2", 1, {descriptor, descriptor}},
      {"close", 4, {descriptor}},
      {"shm_unlink", 1, {{0, 1}}},
      {"unlink", 1, {path}},
      {"remove", 1, {path}},
      {"mkdir", 2, {{0777, 0700, 0500}}},
      {"rmdir", 1, {{2, 4, 4, 5}}},
      {"link", 2, {path, path}},
      {"rename", 2, {file_path, path, {0, 0, RENAME_NOREPLACE}}},
      {"stat", 2, {path}},
      {"access", 1, {path, {F_OK, R_OK, W_OK, R_OK | W_OK, X_OK}}},
      {"chmod", 1, {path, mode}},
      {"truncate", 1, {path, size}},
      {"umask", 1, {{0, 022, 077}}},
      {"fcntl", 1, {descriptor, {F_GETFD, F_GETFL, F_SETFD}, {0, FD_CLOEXEC}}},
      // A pipe must stay non-blocking, since nobody would come to its help.
      {"fcntl", 1, {descriptor, {F_SETFL}, {O_NONBLOCK, O_NONBLOCK | O_APPEND}}},
      {"fcntl", 1, {descriptor, {F_DUPFD, F_DUPFD_CLOEXEC}, {-1, 0, 6}}, 1},
      {"fstat", 3, {descriptor}},
      {"fchmod", 1, {descriptor, mode}},
      {"ftruncate", 3, {descriptor, size}},
      {"fallocate", 1, {descriptor, {0, FALLOC_FL_KEEP_SIZE}, {-1, 0, 5}, size}},
      {"read", 3, {descriptor, count}},
      {"pread", 3, {descriptor, count, {-1, 0, 0, 2, 4998}}},
      {"readv", 1, {descriptor}},
      {"write", 4, {descriptor, count}},
      {"pwrite", 2, {descriptor, count, size}},
      {"writev", 1, {descriptor}},
      {"lseek", 2, {descriptor, {-2, 0, 0, 3}, {SEEK_SET, SEEK_CUR, SEEK_END}}},
      {"poll", 1, {descriptor}},
      {"flock", 6, {descriptor, {LOCK_SH, LOCK_EX, LOCK_EX, LOCK_UN}}},
      {"lock", 6, {descriptor, {F_SETLK, F_OFD_SETLK}, {F_RDLCK, F_WRLCK, F_WRLCK, F_UNLCK}, range}},
      {"lock", 3, {descriptor, {F_GETLK, F_OFD_GETLK}, {F_RDLCK, F_WRLCK}, range}},
      {"mmap", 4, {slot, descriptor, protection, {MAP_SHARED, MAP_SHARED, MAP_PRIVATE}}},
      {"mprotect", 1, {slot, protection}},
      {"munmap", 1, {slot}},
      {"shmget",
       2,
       {{0, 0, 1}, {0, 10, 10, 5000}, {0, IPC_CREAT | 0600, IPC_CREAT | 0400, IPC_CREAT | IPC_EXCL | 0600}}},
      {"shmat", 2, {slot, {0, SHM_RDONLY}}},
      {"shmdt", 1, {slot}},
      {"shm_status", 1, {}},
      {"shm_remove", 1, {}},
      {"fork", 2, {{1, 3, 6}}},
      {"thread", 2, {{1, 3, 6}}},
  };
}

/// Few names and types, so that sockets find each other.
Shapes socket_shapes(int type, int other_type) {
  const Values descriptor;
  const Values name{0, 2, 2};
  return {
      {"socket", 5, {{type, type, type, other_type}}, 1},
      {"socketpair", 1, {{type}}, 2},
      {"pipe", 1, {}, 2},
      {"close", 2, {descriptor}},
      {"dup", 1, {descriptor}, 1},
      {"bind", 4, {descriptor, name}},
      {"unlink", 1, {{2}}},
      {"listen", 4, {descriptor, {0, 1}}},
      {"connect", 6, {descriptor, name}},
      {"accept", 3, {descriptor}, 1},
      {"getsockname", 1, {descriptor}},
      {"getpeername", 1, {descriptor}},
      {"getsockopt", 1, {descriptor, {SO_TYPE, SO_ERROR, SO_ACCEPTCONN}}},
      {"shutdown", 1, {descriptor, {SHUT_RD, SHUT_WR, SHUT_RDWR}}},
      {"sendmsg", 6, {descriptor, {0, 1, 3, 7}, {-1, -1, -1, 0, 2}, {0, 0, 5, 6, 7, 8}}},
      {"recvmsg", 6, {descriptor, {1, 4, 8}, {0, 0, MSG_PEEK, MSG_TRUNC, MSG_WAITALL}, {0, 24, 24}}},
      {"write", 1, {descriptor}},
      {"read", 1, {descriptor}},
      {"poll", 3, {descriptor}},
      {"fork", 1, {{1, 3}}},
  };
}

/// The instance is descriptor 3, which the sequence must open first.
Shapes epoll_shapes() {
  const Values descriptor{4, 5, 6, 7, 8};
  const Values events{EPOLLIN, EPOLLIN, EPOLLOUT, EPOLLIN | EPOLLOUT | EPOLLRDHUP, EPOLLIN | EPOLLONESHOT};
  return {
      {"socketpair", 1, {{SOCK_STREAM, SOCK_SEQPACKET}}},
      {"pipe", 1, {}},
      {"eventfd", 1, {}},
      {"close", 1, {descriptor}},
      {"dup", 1, {descriptor}},
      {"write", 5, {descriptor}},
      {"read", 4, {descriptor}},
      {"epoll_ctl",
       6,
       {descriptor, {EPOLL_CTL_ADD, EPOLL_CTL_ADD, EPOLL_CTL_MOD, EPOLL_CTL_DEL}, events, {0, 1}}},
      {"epoll_wait", 6, {}},
      {"fork", 1, {{1, 3}}},
  };
}

/// Descriptors 3 and 4 hold the two ports.
Shapes tcp_shapes() {
  const Values descriptor{5, 5, 6, 6, 7, 8};
  return {
      {"socket", 1, {}},
      {"connect", 2, {{0, 0, 0, 1}, {0, 0, 1, 2}}},
      {"accept", 3, {}},
      {"bind", 1, {descriptor, {0, 1}}},
      {"listen", 1, {descriptor}},
      {"close", 2, {descriptor}},
      {"getsockname", 1, {descriptor}},
      {"getpeername", 1, {descriptor}},
      {"getsockopt", 2, {descriptor, {-1, SO_ERROR, SO_ERROR, SO_ACCEPTCONN, SO_DOMAIN}}},
      {"shutdown", 2, {descriptor, {SHUT_RD, SHUT_WR, SHUT_RDWR}}},
      {"send", 6, {descriptor, {0, 1, 3, 7}}},
      {"recv", 6, {descriptor, {1, 4, 8}, {0, 0, MSG_PEEK, MSG_WAITALL}}},
      {"poll", 6, {{3, 5, 5, 6, 6, 7, 8}}},
      {"fork", 1, {{1, 3}}},
  };
}

Shapes signal_shapes() {
  const Values signal{0, 1, 2, 3};
  const Values set{0, 1, 2, 4, 8, 6, 10, 15, 15};
  return {
      {"sigaction", 4, {signal, {0, 0, 0, 1}, set, {0, 0, SA_NODEFER, static_cast<int>(SA_RESETHAND)}}},
      {"sigprocmask", 4, {set, {SIG_BLOCK, SIG_BLOCK, SIG_UNBLOCK, SIG_SETMASK}}},
      {"raise", 3, {signal}},
      {"kill", 3, {signal}},
      {"sigqueue", 3, {signal, {1, 2, 3}}},
      {"sigpending", 1, {}},
      {"sigtimedwait", 1, {set}},
      {"ppoll", 1, {set}},
      {"signalfd", 1, {set}},
      {"fork", 1, {{1, 3, 6}}},
  };
}

const Shapes& shapes_of(Calls kind) {
  static const std::array all{file_shapes(),
                              socket_shapes(SOCK_STREAM, SOCK_SEQPACKET),
                              socket_shapes(SOCK_SEQPACKET, SOCK_DGRAM),
                              socket_shapes(SOCK_DGRAM, SOCK_STREAM),
                              epoll_shapes(),
                              signal_shapes(),
                              tcp_shapes()};
  return all.at(static_cast<std::size_t>(kind));
}

struct Model {
  Calls kind;
  /// At most this many descriptors have been opened.
  int opened = 0;
};

using Sequence = std::vector<std::string>;

/// Random calls would rarely get this far.
Sequence start_of(Calls kind) {
  if (kind == Calls::Epoll) return {"epoll_create", "pipe", "socketpair 1", "eventfd"};
  if (kind == Calls::Tcp) return {"connect 0 0", "accept"};
  if (kind != Calls::Streams && kind != Calls::Packets) return {};
  const std::string socket =
      "socket " + std::to_string(kind == Calls::Streams ? SOCK_STREAM : SOCK_SEQPACKET);
  return {socket, "bind 3 0", "listen 3 0", socket, "connect 4 0"};
}

class Call : public rc::state::Command<Model, Sequence> {
 public:
  explicit Call(const Model& model) : shape_(pick_shape(shapes_of(model.kind))), words_(shape_.name) {
    constexpr int first_descriptor = 3;
    constexpr int most_descriptors = 5;
    for (const Values& values : shape_.arguments) {
      uses_descriptor_ |= values.empty();
      const int value = values.empty()
                            ? first_descriptor + pick(std::clamp(model.opened, 1, most_descriptors))
                            : values[pick(static_cast<int>(values.size()))];
      words_ += " " + std::to_string(value);
    }
  }

  void checkPreconditions(const Model& model) const override {
    RC_PRE(!uses_descriptor_ || model.opened > 0);
  }
  void apply(Model& model) const override { model.opened += shape_.opens; }
  void run(const Model& /*model*/, Sequence& sequence) const override { sequence.push_back(words_); }
  void show(std::ostream& stream) const override { stream << words_; }

 private:
  static int pick(int count) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, count)); }

  static const Shape& pick_shape(const Shapes& shapes) {
    int total = 0;
    for (const Shape& shape : shapes) total += shape.weight;
    int ticket = pick(total);
    return *std::ranges::find_if(shapes, [&](const Shape& shape) { return (ticket -= shape.weight) < 0; });
  }

  const Shape& shape_;
  std::string words_;
  bool uses_descriptor_ = false;
};

}  // namespace

rc::Gen<std::vector<std::string>> call_sequences(Calls kind) {
  const Sequence start = start_of(kind);
  const int opened = start.empty() ? 0 : 3;
  const auto commands =
      rc::state::gen::commands(Model{kind, opened}, rc::state::gen::execOneOfWithArgs<Call>());
  return rc::gen::map(commands, [=](const rc::state::Commands<Call::CommandType>& calls) {
    Sequence sequence = start;
    rc::state::runAll(calls, Model{kind, opened}, sequence);
    return sequence;
  });
}

rc::Gen<std::vector<std::string>> pipe_sequences() {
  const auto size = rc::gen::element(1, 100, 1996, 2048, 2100, 4095, 4096, 4097, 6000, 8192, 30'000, 65'537);
  const auto with_size = [&](const std::string& call) {
    return rc::gen::map(size, [call](int bytes) { return call + std::to_string(bytes); });
  };
  const auto call = rc::gen::weightedOneOf<std::string>(
      {{6, with_size("fill 4 ")}, {2, with_size("drain 3 ")}, {1, rc::gen::just<std::string>("poll 4")}});
  constexpr std::size_t length = 40;
  return rc::gen::map(rc::gen::container<Sequence>(length, call), [](Sequence calls) {
    calls.insert(calls.begin(), "pipe");
    return calls;
  });
}

std::vector<std::string> call_names(Calls kind) {
  std::vector<std::string> names;
  for (const Shape& shape : shapes_of(kind)) {
    if (shape.name != "fork" && shape.name != "thread") names.push_back(shape.name);
  }
  return names;
}

}  // namespace shmcheck::tests
