// Open files, and what each process holds of them: descriptors and mappings.
#pragma once

#include <fcntl.h>

#include <cstdint>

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
  /// Others can ask whether it is open: it is inherited, is a pipe's end, or has owned a lock.
  bool published = false;
  LazyCell status_flags;
  LazyCell offset;

  bool readable() const { return access != O_WRONLY; }
  bool writable() const { return access != O_RDONLY; }
  bool shared() const { return process_is_threaded() || published; }
};

/// One holder's counted share in an open file, which stays open while any hold has a reference. Each hold
/// derives from the one that passed the file on, as `fork` does. One count for the whole file would make
/// every two closes conflict, and so multiply the executions.
struct Hold {
  Id id = 0;
  OpenFile& file;
  /// The holder's descriptors and mappings.
  LazyCell references;
  Cell closed;
  /// The holds that derive from it. Others may follow these once they have seen `closed`.
  Hold* youngest_child = nullptr;
  Hold* older_sibling = nullptr;
};

/// Those of one holder, by their ids.
using Holds = ArenaMap<Id, Hold*>;

struct Descriptor {
  LazyCell state;
  /// Streams ask this outside any step.
  bool captured = false;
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
  /// Of a file: where its first byte would be, which stays true when the range is cut.
  std::uintptr_t file_origin = 0;
  /// Of a System V attachment: the segment, and the address that `shmat` returned.
  Inode* segment = nullptr;
  std::uintptr_t attached_at = 0;
};

/// Its lazy cells are shared once the process has threads.
struct ProcessFiles {
  ProcessId process = model::none;
  ArenaMap<int, Descriptor> descriptors;
  Holds holds;
  /// By their first address.
  ArenaMap<std::uintptr_t, Mapping> mappings;
  /// By inode: 1 if the process may have POSIX record locks on it.
  ArenaMap<Id, LazyCell> record_locked;
  /// By inode: 1 if the process may have used SEM_UNDO on it.
  ArenaMap<Id, LazyCell> semaphores_to_undo;
  LazyCell umask;
};

ProcessFiles& process_files();

// For a flag of the process's files that is never lowered.
inline void raise_flag(LazyCell& flag) {
  flag.change(process_is_threaded(), [](Value old) { return write_if(old == 0, 1); });
}
inline bool is_raised(LazyCell& flag) { return flag.get(process_is_threaded()) != 0; }

/// Comes with one reference, which is for `take_number`. `flags` are those of `open`.
Hold& open_inode(Inode& inode, int flags);
/// Gives a reference to the calling thread's lowest free number from `lowest` on.
int take_number(Hold& hold, int lowest, bool close_on_exec);
/// Both of the above.
int open_descriptor(Inode& inode, int flags);

/// Null if the descriptor is not open.
Hold* hold_of(int descriptor);
OpenFile* open_file_of(int descriptor);

Found find_open(int descriptor);

/// Repeats `attempt` until it succeeds, and then returns 0; with O_NONBLOCK it tries once.
Result persist(OpenFile& file, FunctionRef<bool()> attempt);

Result duplicate(Hold& hold, int lowest, bool close_on_exec);
/// Closes what `descriptor` stood for.
Result duplicate_onto(Hold& hold, int descriptor, bool close_on_exec);
Result release_descriptor(int descriptor);

/// `descriptor` must be open.
bool closes_on_exec(int descriptor);
void set_close_on_exec(int descriptor, bool close_on_exec);

/// Passes the file on to another holder. The new hold has no references yet, and `from` must have one.
Hold& derive_hold(Hold& from, Holds& holder);
void add_reference(Hold& hold);
void drop_reference(Hold& hold);

/// For a mapping that comes or goes: counts it in its open file or its segment.
void retain(const Mapping& mapping);
void release(const Mapping& mapping);

/// Whether any process still holds the file whose first hold is `first_hold`. Closing happens before false.
bool is_still_open(Id first_hold);

}  // namespace shmcheck::sim::files
