// A file, whatever its names: its kind, attributes and bytes.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <span>

#include "shmcheck/sim/api/mappings.hpp"
#include "shmcheck/sim/api/threads.hpp"
#include "shmcheck/sim/models/kernel/files/calls.hpp"
#include "shmcheck/sim/models/kernel/files/state.hpp"

namespace shmcheck::sim::files {

struct Name;
struct Pipe;
struct QueueSize;
struct Socket;
class FileTimer;

enum class FileKind : std::uint8_t {
  Regular,
  /// Made by `memfd_create`.
  Memory,
  /// A file of the real machine, which can only be read.
  Host,
  Directory,
  /// A directory that existed before the job, and cannot be removed.
  HostDirectory,
  Null,
  /// Standard input, if the job has any.
  Input,
  Zero,
  Random,
  /// Standard output and error.
  Captured,
  Pipe,
  Process,
  /// Made by `eventfd`.
  Counter,
  // Made by `signalfd`, `timerfd_create` and `epoll_create`.
  Signals,
  Timer,
  Epoll,
  Socket,
  /// What `bind` leaves at a path.
  SocketName,
  MessageQueue,
  // System V objects.
  Segment,
  Semaphores,
};

/// Once a second thread can reach an inode, only its cells may change.
struct Inode {
  Id id = 0;
  FileKind kind = FileKind::Regular;
  /// Any process sets this flag without an event, so only `report_leaks` may read it.
  bool was_mapped_shared = false;
  /// Likewise, for `effects_on_files`.
  bool may_have_changed = false;
  /// It stands for a real file whose bytes are not copied yet. Any thread does that, to write or map it.
  bool awaits_contents = false;
  StepMark creation = 0;
  /// The name that it was created under, if any.
  Name* first_name = nullptr;
  /// Every other path that the file has ever had, as an interned list (see names.cpp).
  Cell later_names;
  Cell permissions;
  Cell seals;
  SharedObject object;
  /// 1 while a call is inside `with_bytes`.
  Cell busy;
  /// The interned locks of `flock`, and those of `fcntl`. The two kinds never conflict.
  Cell whole_locks;
  Cell record_locks;
  /// One cell per rank. A directory: the paths that it ever made there. A System V segment: its attachments.
  std::span<Cell> by_rank;
  /// An eventfd's or timerfd's count, a signalfd's signals, an epoll's list, a queue's messages, or a set of
  /// semaphores.
  Cell counts;
  /// An eventfd with EFD_SEMAPHORE.
  bool is_read_by_ones = false;
  Pipe* pipe = nullptr;
  Socket* socket = nullptr;
  FileTimer* timer = nullptr;
  const QueueSize* queue_size = nullptr;
  /// The process that a pidfd stands for, or that made a System V segment.
  ProcessId process = 0;
};

inline constexpr dev_t device_id = 1;

/// A file, or why there is none.
struct Found {
  Inode* inode = nullptr;
  Result error = 0;
};

Inode& make_inode(FileKind kind, mode_t permissions, Id id = fresh_id());
Inode* find_inode(Id id);

/// For before the bytes of a file are used.
void load_contents(Inode& inode);
/// Only once every process has ended.
bool has_shared_a_file();

inline bool has_own_bytes(const Inode& inode) {
  return inode.kind == FileKind::Regular || inode.kind == FileKind::Memory;
}

inline bool is_directory(const Inode& inode) {
  return inode.kind == FileKind::Directory || inode.kind == FileKind::HostDirectory;
}

/// Whether the owner has all the rights in `wanted`, which is made of R_OK, W_OK and X_OK.
bool permits(Inode& inode, int wanted);

/// Says in the verdict if a directory with this mode should keep its owner out.
void note_directory_mode(mode_t mode);

std::uint64_t size_of(Inode& inode);

/// Runs `work` atomically with respect to other calls on the file's bytes, which therefore never race.
void with_bytes(Inode& inode, FunctionRef<void()> work);

// The functions below need a file for which `has_own_bytes` is true.
Result resize(Inode& inode, std::uint64_t size);
/// Makes the size at least `size`. With release order, earlier writes happen before a `size_of` that sees it.
void extend(Inode& inode, std::uint64_t size, Order order = Order::Relaxed);
/// Whether a seal forbids a size of `size`, as the end of a write or an allocation.
bool sealed_below(Inode& inode, std::uint64_t size);

enum class Reservation : std::uint8_t { Made, NoSpace, AfterHole };

/// Finds space for a range, which the `space` fault can refuse. Only a prefix of the file is remembered.
Reservation reserve(Inode& inode, std::uint64_t start, std::uint64_t end);

constexpr std::uint64_t whole_pages(std::uint64_t bytes) {
  return (bytes + page_bytes - 1) & ~(page_bytes - 1);
}

}  // namespace shmcheck::sim::files
