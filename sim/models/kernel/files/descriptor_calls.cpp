// Calls on descriptors themselves: close, dup, fcntl, ioctl and isatty.
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/kernel/file_system.hpp"
#include "shmcheck/sim/models/kernel/files/descriptors.hpp"
#include "shmcheck/sim/models/kernel/files/locks.hpp"
#include "shmcheck/sim/models/kernel/files/operations.hpp"
#include "shmcheck/sim/models/kernel/process.hpp"

namespace shmcheck::sim {

int close_descriptor(int descriptor) {
  // Not a crash point: death closes the descriptor too, so a crash here equals one at the next step.
  files::begin("close", Visibility::Observes, descriptor);
  return files::conclude(files::release_descriptor(descriptor), "{}", descriptor);
}

namespace files {
namespace {

int model_dup(int descriptor) {
  begin("dup", Visibility::Observes, descriptor);
  Hold* const hold = hold_of(descriptor);
  return conclude(hold == nullptr ? -EBADF : duplicate(*hold, 0, false), "{}", descriptor);
}

int model_dup2(int from, int to) {
  begin("dup2", Visibility::Observes, from, to);
  Hold* const hold = hold_of(from);
  Result result = -EBADF;
  if (hold != nullptr) result = from == to ? to : duplicate_onto(*hold, to, false);
  return conclude(result, "{}, {}", from, to);
}

int model_dup3(int from, int to, int flags) {
  begin("dup3", Visibility::Observes, from, to, flags);
  Result result = -EINVAL;
  if (from != to && (flags & ~O_CLOEXEC) == 0) {
    Hold* const hold = hold_of(from);
    result = hold == nullptr ? -EBADF : duplicate_onto(*hold, to, flags != 0);
  }
  return conclude(result, "{}, {}, {}", from, to, spell_flags(flags, {{O_CLOEXEC, "O_CLOEXEC"}}));
}

Result status_flags(OpenFile& file) {
  // The kernel's O_LARGEFILE, which it sets in every `open`; the C library defines the name as 0.
  constexpr int large_file = 0100000;
  const bool opened = file.inode.first_name != nullptr || file.inode.kind == FileKind::Memory;
  return static_cast<Result>(file.status_flags.get(file.shared())) | file.access | (opened ? large_file : 0);
}

Result set_status_flags(OpenFile& file, long flags) {
  if ((flags & (O_ASYNC | O_DIRECT)) != 0) unsupported("F_SETFL with O_ASYNC or O_DIRECT");
  constexpr Value settable = O_APPEND | O_NONBLOCK | O_NOATIME;
  file.status_flags.change(file.shared(), [&](Value old) {
    const Value changed = (old & ~settable) | (flags & settable);
    return write_if(changed != old, changed);
  });
  return 0;
}

Result get_seals(Inode& inode) {
  if (inode.kind != FileKind::Memory) unsupported("seals on a file that memfd_create did not make");
  return static_cast<Result>(load(inode.seals));
}

Result add_seals(OpenFile& file, int seals) {
  if (file.inode.kind != FileKind::Memory) unsupported("seals on a file that memfd_create did not make");
  if ((seals & ~(F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW)) != 0) unsupported("a seal against writing");
  const Value old_seals = update(file.inode.seals, Order::Relaxed,
                                 [&](Value old) { return write_if((old & F_SEAL_SEAL) == 0, old | seals); });
  return (old_seals & F_SEAL_SEAL) != 0 ? -EPERM : 0;
}

Result control(int descriptor, int command, int argument) {
  Hold* const hold = hold_of(descriptor);
  if (hold == nullptr) return -EBADF;
  switch (command) {
    case F_DUPFD: return duplicate(*hold, argument, false);
    case F_DUPFD_CLOEXEC: return duplicate(*hold, argument, true);
    case F_GETFD: return closes_on_exec(descriptor) ? FD_CLOEXEC : 0;
    case F_SETFD: set_close_on_exec(descriptor, (argument & FD_CLOEXEC) != 0); return 0;
    case F_GETFL: return status_flags(hold->file);
    case F_SETFL: return set_status_flags(hold->file, argument);
    case F_GET_SEALS: return get_seals(hold->file.inode);
    default: return add_seals(hold->file, argument);
  }
}

int model_fcntl(int descriptor, int command, long argument) {
  const auto without_argument = [&](std::string_view name) {
    begin("fcntl", Visibility::Observes, descriptor, command);
    return conclude(control(descriptor, command, 0), "{}, {}", descriptor, name);
  };
  const auto with_argument = [&](std::string_view name, Visibility visibility) {
    const auto number = static_cast<int>(argument);
    begin("fcntl", visibility, descriptor, command, number);
    return conclude(control(descriptor, command, number), "{}, {}, {:#x}", descriptor, name, number);
  };
  const auto with_lock = [&](std::string_view name) {
    return control_record_lock(descriptor, command, name, reinterpret_cast<struct flock*>(argument));
  };
  switch (command) {
    case F_GETFD: return without_argument("F_GETFD");
    case F_GETFL: return without_argument("F_GETFL");
    case F_GET_SEALS: return without_argument("F_GET_SEALS");
    case F_DUPFD: return with_argument("F_DUPFD", Visibility::Observes);
    case F_DUPFD_CLOEXEC: return with_argument("F_DUPFD_CLOEXEC", Visibility::Observes);
    case F_SETFD: return with_argument("F_SETFD", Visibility::Observes);
    case F_SETFL: return with_argument("F_SETFL", Visibility::Changes);
    case F_ADD_SEALS: return with_argument("F_ADD_SEALS", Visibility::Changes);
    case F_GETLK: return with_lock("F_GETLK");
    case F_SETLK: return with_lock("F_SETLK");
    case F_SETLKW: return with_lock("F_SETLKW");
    case F_OFD_GETLK: return with_lock("F_OFD_GETLK");
    case F_OFD_SETLK: return with_lock("F_OFD_SETLK");
    case F_OFD_SETLKW: return with_lock("F_OFD_SETLKW");
    default: unsupported(text("fcntl with command {}", command));
  }
}

Result control_device(int descriptor, unsigned request, int* argument) {
  OpenFile* const file = open_file_of(descriptor);
  if (file == nullptr) return -EBADF;
  switch (request) {
    case FIOCLEX:
    case FIONCLEX: return set_close_on_exec(descriptor, request == FIOCLEX), 0;
    case FIONBIO:
      return set_status_flags(*file, (status_flags(*file) & ~O_NONBLOCK) |
                                         (read_object(argument, "ioctl") != 0 ? O_NONBLOCK : 0));
    case FIONREAD: {
      const Result bytes = operations_of(file->inode).unread_bytes(*file);
      if (bytes >= 0) write_object(argument, static_cast<int>(bytes), "ioctl");
      return std::min<Result>(bytes, 0);
    }
    case TCGETS:
    case TIOCGWINSZ: return -ENOTTY;
    default: unsupported(text("ioctl with request {:#x}", request));
  }
}

int model_ioctl(int descriptor, unsigned request, int* argument) {
  begin("ioctl", request == FIONBIO ? Visibility::Changes : Visibility::Observes, descriptor, request);
  return conclude(control_device(descriptor, request, argument), "{}, {:#x}", descriptor, request);
}

int model_close_range(unsigned first, unsigned last, int flags) {
  if (last < descriptor_limit || flags != 0) unsupported("close_range with an end or with flags");
  begin("close_range", Visibility::Observes, first);
  close_descriptors_from(static_cast<int>(std::min<unsigned>(first, INT32_MAX)));
  return conclude(0, "{}", first);
}

void model_closefrom(int first) { model_close_range(std::max(first, 0), ~0U, 0); }

int model_isatty(int descriptor) {
  if (is_captured_output(descriptor)) {
    errno = ENOTTY;
    return 0;
  }
  begin("isatty", Visibility::Observes, descriptor);
  const bool open = hold_of(descriptor) != nullptr;
  describe("({}) = 0", descriptor);
  errno = open ? ENOTTY : EBADF;
  return 0;
}

}  // namespace

void add_descriptor_calls(Imports& imports) {
  add_system_call<close_descriptor>(imports, SYS_close, {"close"});
  add_system_call<model_dup>(imports, SYS_dup, {"dup"});
  add_system_call<model_dup2>(imports, SYS_dup2, {"dup2"});
  add_system_call<model_dup3>(imports, SYS_dup3, {"dup3"});
  add_system_call<model_fcntl>(imports, SYS_fcntl, {"fcntl", "fcntl64"});
  add_system_call<model_close_range>(imports, SYS_close_range, {"close_range"});
  add_system_call<model_ioctl>(imports, SYS_ioctl, {"ioctl"});
  imports.model("closefrom", model_closefrom);
  imports.model("isatty", model_isatty);
}

}  // namespace files

int move_descriptor_for_exec(int from, int to) {
  return from == to ? files::model_fcntl(from, F_SETFD, 0) : files::model_dup2(from, to);
}

}  // namespace shmcheck::sim
