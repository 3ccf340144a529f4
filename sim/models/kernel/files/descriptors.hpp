// Open files, and what each process holds of them: descriptors and mappings.
#pragma once

#include <fcntl.h>

#include <cstdint>
#include <optional>

#include "shmcheck/sim/api/history.hpp"
#include "shmcheck/sim/models/kernel/files/inode.hpp"

namespace shmcheck::sim::files {

struct Hold;

/// What POSIX calls an open file description: the result of one `open`, shared by `dup` and `fork`.
struct OpenFile {
  Inode& inode;
  /// O_RDONLY, O_WRONLY or O_RDWR.
  int access = O_RDONLY;
  /// The hold of the process that opened it.
  Hold* first_hold = nullptr;
  /// Other processes may test whether it is open: it was inherited, is a pipe's end, or has owned a lock.
  bool published = false;
  LazyCell status_flags;
  LazyCell offset;

  bool readable() const { return access != O_WRONLY; }
  bool writable() const { return access != O_RDONLY; }
  bool shared() const { return process_is_threaded() || published; }
};

/// One process's counted share in an open file, which stays open while any hold has a reference. Holds form
/// a tree: `fork` derives the child's from the parent's. With one count for the whole file, any two closes
/// would conflict and multiply the executions.
struct Hold {
  Id id = 0;
  OpenFile& file;
  /// The number of the holder's descriptors and mappings that refer to the file.
  LazyCell references;
  Cell closed;
  /// The holds derived from this one. Another process may follow these links once it has read `closed` as 1.
  Hold* first_child = nullptr;
  Hold* next_sibling = nullptr;
  /// For a file on its way through a socket: that socket's first hold. The file is held no longer than that
  /// is.
  Id carrier = 0;
};

/// One process's holds, by id.
using Holds = ArenaMap<Id, Hold*>;

struct Descriptor {
  LazyCell state;
  /// Whether writes are captured output. Not a cell, because streams ask outside any step.
  bool captured = false;
  /// The latest step that closed it, for a finding to cite.
  StepMark closing = model::none;
};

/// A range that `mmap` or `shmat` returned, or what is left of one.
struct Mapping {
  std::uintptr_t end = 0;
  int protection = 0;
  enum class Kind : std::uint8_t {
    Anonymous,
    Shared,
    /// Shared, of a file that was not opened for writing.
    SharedReadOnly,
    /// Private and not writable, so it shows the file itself.
    View,
    /// Private, and filled from a file.
    Copy,
  } kind = Kind::Anonymous;
  /// As on Linux, a mapping keeps its file open, and so its locks.
  Hold* hold = nullptr;
  /// File mappings: the address that offset 0 of the file would have. Splitting the range keeps it valid.
  std::uintptr_t file_origin = 0;
  /// Of a System V attachment: the segment, and the address that `shmat` returned.
  Inode* segment = nullptr;
  std::uintptr_t attached_at = 0;
};

/// One process's file state. Its `LazyCell`s count as shared once the process has threads.
struct ProcessFiles {
  ProcessId process = model::none;
  ArenaMap<int, Descriptor> descriptors;
  /// When a thread last took a number, in this order of replay. It only shows that threads compete.
  std::optional<Moment> latest_taking;
  Holds holds;
  /// By their first address.
  ArenaMap<std::uintptr_t, Mapping> mappings;
  /// By inode: 1 if the process may have POSIX record locks on it.
  ArenaMap<Id, LazyCell> record_locked;
  /// By inode: 1 if the process may have used SEM_UNDO on it.
  ArenaMap<Id, LazyCell> semaphores_to_undo;
  /// The interned list of named_pages.cpp.
  LazyCell named_pages;
  LazyCell umask;
  /// The working directory, if it has been changed. Only a thread that is alone does that.
  std::string_view directory;
  bool has_unmapped = false;
};

ProcessFiles& process_files();

// For the flags in `ProcessFiles`, which are never lowered.
inline void raise_flag(LazyCell& flag) {
  flag.change(process_is_threaded(), [](Value old) { return write_if(old == 0, 1); });
}
inline bool is_raised(LazyCell& flag) { return flag.get(process_is_threaded()) != 0; }

/// Opens `inode` with the flags of `open`. The hold has one reference, to be passed to `take_number`.
Hold& open_inode(Inode& inode, int flags);
/// Moves one reference of `hold` into the lowest free descriptor from `lowest` on.
int take_number(Hold& hold, int lowest, bool close_on_exec);
/// `open_inode`, then `take_number`.
int open_descriptor(Inode& inode, int flags);

/// Null if the descriptor is not open. It is a finding if another thread could have closed it later instead.
Hold* hold_of(int descriptor);
OpenFile* open_file_of(int descriptor);

Found find_open(int descriptor);

/// Repeats `attempt` until it succeeds, and then returns 0. It is a finding if another thread closes
/// `descriptor`, through which the call found `file`, in the meantime.
Result wait_on(int descriptor, const OpenFile& file, FunctionRef<bool()> attempt, Patience patience = {});
/// As `wait_on`, but with O_NONBLOCK it tries once.
Result persist(int descriptor, OpenFile& file, FunctionRef<bool()> attempt, const Patience& patience = {});
/// A call that has moved some bytes returns their number after a handler, whatever its flags.
inline OnSignal on_signal_after(std::size_t moved) {
  return moved == 0 ? OnSignal::MayRestart : OnSignal::Ends;
}

Result duplicate(Hold& hold, int lowest, bool close_on_exec);
/// As `dup2`: first closes the file that `descriptor` referred to.
Result duplicate_onto(Hold& hold, int descriptor, bool close_on_exec);
Result release_descriptor(int descriptor);

/// `descriptor` must be open.
bool closes_on_exec(int descriptor);
void set_close_on_exec(int descriptor, bool close_on_exec);

/// Passes the file on to another holder. The new hold has no references yet, and `from` must have one.
Hold& derive_hold(Hold& from, Holds& holder);
/// A hold for a file that is sent to the socket with the first hold `carrier`.
Id send_hold(Hold& from, Id carrier);
/// Ends such a hold. The first gives the caller one in its place, with one reference.
Hold& receive_hold(Id sent);
void drop_sent_hold(Id sent);
OpenFile& file_of_hold(Id hold);
void add_reference(Hold& hold);
void drop_reference(Hold& hold);

/// Add or drop a mapping's reference to its open file or System V segment.
void retain(const Mapping& mapping);
void release(const Mapping& mapping);

/// Whether any process still holds the file with this first hold. If not, every close happens before this.
bool is_still_open(Id first_hold);

}  // namespace shmcheck::sim::files
