// The state machine behind call sequences. Its state only steers calls towards things that may exist;
// what each call must return is for the real kernel to say.
#include "shmcheck/tests/kernel/calls.hpp"

#include <fcntl.h>
#include <rapidcheck/state.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/shm.h>

#include <algorithm>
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

std::vector<Shape> make_shapes() {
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

const std::vector<Shape>& shapes() {
  static const std::vector<Shape> all = make_shapes();
  return all;
}

struct Model {
  /// At most this many descriptors have been opened.
  int opened = 0;
};

using Sequence = std::vector<std::string>;

class Call : public rc::state::Command<Model, Sequence> {
 public:
  explicit Call(const Model& model) : shape_(pick_shape()), words_(shape_.name) {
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

  static const Shape& pick_shape() {
    int total = 0;
    for (const Shape& shape : shapes()) total += shape.weight;
    int ticket = pick(total);
    return *std::ranges::find_if(shapes(), [&](const Shape& shape) { return (ticket -= shape.weight) < 0; });
  }

  const Shape& shape_;
  std::string words_;
  bool uses_descriptor_ = false;
};

}  // namespace

rc::Gen<std::vector<std::string>> call_sequences() {
  const auto commands = rc::state::gen::commands(Model{}, rc::state::gen::execOneOfWithArgs<Call>());
  return rc::gen::map(commands, [](const rc::state::Commands<Call::CommandType>& calls) {
    Sequence sequence;
    rc::state::runAll(calls, Model{}, sequence);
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

std::vector<std::string> call_names() {
  std::vector<std::string> names;
  for (const Shape& shape : shapes()) {
    if (shape.name != "fork" && shape.name != "thread") names.push_back(shape.name);
  }
  return names;
}

}  // namespace shmcheck::tests
