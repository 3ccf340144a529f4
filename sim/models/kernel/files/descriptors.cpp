#include "shmcheck/sim/models/kernel/files/descriptors.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "shmcheck/sim/api/descriptor_numbers.hpp"
#include "shmcheck/sim/api/history.hpp"
#include "shmcheck/sim/api/interruptions.hpp"
#include "shmcheck/sim/models/kernel/file_system.hpp"
#include "shmcheck/sim/models/kernel/files/lock_cycles.hpp"
#include "shmcheck/sim/models/kernel/files/locks.hpp"
#include "shmcheck/sim/models/kernel/files/system_v.hpp"
#include "shmcheck/sim/models/kernel/process.hpp"

namespace shmcheck::sim {
namespace files {
namespace {

// A descriptor's state is 0, or the id of its hold and this flag.
constexpr std::uint64_t close_on_exec_bit = std::uint64_t{1} << 63;

ProcessLocal<ProcessFiles*> own_files;
ThreadLocal<ProcessFiles*> files_for_child;
ExecutionLocal<ArenaMap<Id, Hold*>> all_holds;

Hold& make_hold(Holds& holder, OpenFile& file, Id id = fresh_id()) {
  auto& hold = make<Hold>(id, file);
  all_holds.get()[id] = holder[id] = &hold;
  return hold;
}

/// The `reserved_id` numbers of a rank's standard holds. Each one's inode has the number before.
enum StandardHold : std::uint8_t { StandardInput = 2, StandardOutput = 4 };

/// Standard files are made on first use: most ranks need none, and every checkpoint copies the arena.
Hold& open_standard_file(Id id) {
  const bool is_input = id == reserved_id(this_process(), StandardInput);
  const Id inode = reserved_id(this_process(), (is_input ? StandardInput : StandardOutput) - 1);
  auto& file = is_input ? make<OpenFile>(make_inode(job().input.empty() ? FileKind::Null : FileKind::Input,
                                                    DEFFILEMODE, inode),
                                         O_RDONLY)
                        : make<OpenFile>(make_inode(FileKind::Captured, S_IRUSR | S_IWUSR, inode), O_WRONLY);
  file.first_hold = &make_hold(process_files().holds, file, id);
  file.first_hold->references.set(false, is_input ? 1 : 2);
  return *file.first_hold;
}

Hold* hold_in(std::uint64_t state) {
  if (state == 0) return nullptr;
  const Id id = state & ~close_on_exec_bit;
  const auto found = all_holds.get().find(id);
  return found != all_holds.get().end() ? found->second : &open_standard_file(id);
}

std::uint64_t state_for(const Hold& hold, bool close_on_exec) {
  return hold.id | (close_on_exec ? close_on_exec_bit : 0);
}

void mark_closed(Hold& hold) {
  // Only pipes and locks read `closed`, so captured output needs no event.
  if (hold.file.shared() && hold.file.inode.kind != FileKind::Captured) store(hold.closed, 1, Order::Release);
}

[[noreturn]] void end_with_closed_in_use(int number, std::string_view use) {
  add_note("another thread closes it", process_files().descriptors[number].closing);
  add_note(use, current_step());
  end_with_explained_finding(model::BugKind::BadUsage,
                             text("descriptor {} is closed while it is in use", number),
                             {process_files().descriptors[number].closing, current_step()});
}

/// The caller has just read that the descriptor is closed. If nothing orders the close before this call, the
/// number could as well stand for the old file, or for the next one that is opened.
void require_ordered_close(int number) {
  if (process_is_threaded() && source_of_last_read().is_unordered)
    end_with_closed_in_use(number, "nothing orders that with this call");
}

/// A call names this number, which is open or not.
void note_named(int number, bool is_open) {
  if (number < 0 || !are_numbers_apart()) return;
  is_open ? note_possible_number(number) : require_lowest_numbers();
}

/// Where the calling thread starts to look for a free number, if the call asks for at least `lowest`.
int first_candidate(int lowest) {
  if (!process_is_threaded()) return lowest;
  const std::optional<Moment> rival = std::exchange(process_files().latest_taking, this_moment());
  if (rival && rival->thread != this_thread() && !has_seen_beyond(*rival)) note_competition_for_numbers();
  if (!are_numbers_apart() || this_thread() == this_process()) return lowest;
  assume(
      "No thread was seen to depend on the numbers of its descriptors, so threads did not compete for them.");
  return first_own_number(this_thread()) + lowest;
}

void set_captured(Descriptor& descriptor, bool captured) {
  if (std::exchange(descriptor.captured, captured) != captured && process_is_threaded())
    assume("Redirecting standard output while another thread prints is not explored in both orders.");
}

/// Sets a descriptor's state and closes the file that it had. Returns whether it had one.
bool replace(int number, std::uint64_t state) {
  Descriptor& descriptor = process_files().descriptors[number];
  Hold* const old = hold_in(descriptor.state.change(
      process_is_threaded(), [&](Value old_state) { return write_if(old_state != state, state); }));
  note_named(number, old != nullptr);
  if (old == nullptr && state == 0) require_ordered_close(number);
  set_captured(descriptor, state != 0 && hold_in(state)->file.inode.kind == FileKind::Captured);
  if (old == nullptr) return false;
  descriptor.closing = current_step();
  release_record_locks(old->file.inode);
  drop_reference(*old);
  return true;
}

/// The sockets through which a walk has come.
struct Carriers {
  bool has(Id socket) const { return id == socket || (outer != nullptr && outer->has(socket)); }

  Id id;
  const Carriers* outer;
};

bool any_open(Hold& hold, const Carriers* through = nullptr) {
  if (load(hold.closed, Order::Acquire) == 0) {
    if (hold.carrier == 0) return true;
    // Linux collects sockets that only hold each other.
    const Carriers carriers{hold.carrier, through};
    if ((through == nullptr || !through->has(hold.carrier)) &&
        any_open(*all_holds.get().at(hold.carrier), &carriers))
      return true;
    // The file may have been received just before the socket was closed.
    if (load(hold.closed, Order::Acquire) == 0) return false;
  }
  // A closed hold gets no new children, so this walk acts as one atomic step.
  for (Hold* child = hold.first_child; child != nullptr; child = child->next_sibling) {
    if (any_open(*child, through)) return true;
  }
  return false;
}

void count_attachment(Inode& segment, int change) {
  update(segment.by_rank[this_rank()], Order::Release,
         [&](Value old) { return std::optional(old + change); });
}

}  // namespace

ProcessFiles& process_files() {
  // A forked child may be killed before it has run and adopted its descriptors.
  if (own_files.get()->process != this_process()) adopt_descriptors_after_fork();
  return *own_files.get();
}

Hold& open_inode(Inode& inode, int flags) {
  auto& file = make<OpenFile>(inode, flags & O_ACCMODE);
  file.status_flags.set(false,
                        flags & (O_APPEND | O_NONBLOCK | O_SYNC | O_NOATIME | O_NOFOLLOW | O_DIRECTORY));
  file.first_hold = &make_hold(process_files().holds, file);
  file.first_hold->references.set(false, 1);
  return *file.first_hold;
}

int take_number(Hold& hold, int lowest, bool close_on_exec) {
  const bool threaded = process_is_threaded();
  ArenaMap<int, Descriptor>& descriptors = process_files().descriptors;
  const auto take = [&](Value old) { return write_if(old == 0, state_for(hold, close_on_exec)); };
  const int first = first_candidate(lowest);
  int number = first;
  for (; descriptors[number].state.change(threaded, take) != 0; ++number) {
    if ((number + 1) % descriptor_limit == 0)
      unsupported(text("a process with more than {} open descriptors", descriptor_limit));
  }
  set_captured(descriptors[number], hold.file.inode.kind == FileKind::Captured);
  // Each number has a cell of its own, so that calls on different ones commute. But Linux finds the lowest in
  // one step. If one has become free meanwhile, the search also runs the whole call before that and after it.
  for (int lower = first; threaded && lower < number; ++lower) {
    if (descriptors[lower].state.get(true) == 0) discard_execution();
  }
  return number;
}

int open_descriptor(Inode& inode, int flags) {
  return take_number(open_inode(inode, flags), 0, (flags & O_CLOEXEC) != 0);
}

Hold* hold_of(int descriptor) {
  Hold* const hold = hold_in(process_files().descriptors[descriptor].state.get(process_is_threaded()));
  note_named(descriptor, hold != nullptr);
  if (hold == nullptr) require_ordered_close(descriptor);
  return hold;
}

OpenFile* open_file_of(int descriptor) {
  Hold* const hold = hold_of(descriptor);
  return hold == nullptr ? nullptr : &hold->file;
}

Found find_open(int descriptor) {
  OpenFile* const file = open_file_of(descriptor);
  return file == nullptr ? Found{.error = -EBADF} : Found{&file->inode};
}

Result wait_on(int descriptor, const OpenFile& file, FunctionRef<bool()> attempt, Patience patience) {
  const auto current_file = [&]() -> const OpenFile* {
    const Hold* const hold =
        hold_in(process_files().descriptors[descriptor].state.get(process_is_threaded()));
    return hold == nullptr ? nullptr : &hold->file;
  };
  std::uint32_t handlers = handlers_entered();
  Result result = 0;
  const auto attempt_and_watch = [&] {
    // A call that restarts after a handler looks its descriptor up again.
    if (std::exchange(handlers, handlers_entered()) != handlers_entered()) {
      const OpenFile* const now = current_file();
      if (now == nullptr) return result = -EBADF, true;
      if (now != &file)
        unsupported("a signal handler that replaces the descriptor on which its thread waits");
    }
    if (attempt()) return true;
    if (current_file() != &file) end_with_closed_in_use(descriptor, "this call waits on it");
    return false;
  };
  patience.interruptible = true;
  const WaitEnd end = await(attempt_and_watch, patience);
  return end == WaitEnd::Done ? result : end == WaitEnd::TimedOut ? -EAGAIN : -EINTR;
}

Result persist(int descriptor, OpenFile& file, FunctionRef<bool()> attempt, const Patience& patience) {
  if ((file.status_flags.get(file.shared()) & O_NONBLOCK) != 0) return attempt() ? 0 : -EAGAIN;
  return wait_on(descriptor, file, attempt, patience);
}

Result duplicate(Hold& hold, int lowest, bool close_on_exec) {
  if (lowest >= descriptor_limit) require_lowest_numbers();
  if (lowest < 0 || lowest >= descriptor_limit) return -EINVAL;
  if (const int error = inject_error({EMFILE})) return -error;
  add_reference(hold);
  return take_number(hold, lowest, close_on_exec);
}

Result duplicate_onto(Hold& hold, int descriptor, bool close_on_exec) {
  if (descriptor >= descriptor_limit) require_lowest_numbers();
  if (descriptor < 0 || descriptor >= descriptor_limit) return -EBADF;
  add_reference(hold);
  replace(descriptor, state_for(hold, close_on_exec));
  return descriptor;
}

Result release_descriptor(int descriptor) { return replace(descriptor, 0) ? 0 : -EBADF; }

bool closes_on_exec(int descriptor) {
  return (process_files().descriptors[descriptor].state.get(process_is_threaded()) & close_on_exec_bit) != 0;
}

void set_close_on_exec(int descriptor, bool close_on_exec) {
  process_files().descriptors[descriptor].state.change(process_is_threaded(), [&](Value old) {
    const Hold* const hold = hold_in(static_cast<std::uint64_t>(old));
    return hold == nullptr ? std::nullopt : std::optional<Value>(state_for(*hold, close_on_exec));
  });
}

Hold& derive_hold(Hold& from, Holds& holder) {
  Hold& hold = make_hold(holder, from.file);
  // Sorted, since threads may derive holds in any order of replay.
  Hold** link = &from.first_child;
  while (*link != nullptr && (*link)->id > hold.id) link = &(*link)->next_sibling;
  hold.next_sibling = std::exchange(*link, &hold);
  from.file.published = true;
  return hold;
}

Id send_hold(Hold& from, Id carrier) {
  add_reference(from);
  Hold& sent = derive_hold(from, all_holds.get());
  sent.carrier = carrier;
  drop_reference(from);
  return sent.id;
}

Hold& receive_hold(Id sent) {
  Hold& hold = derive_hold(*all_holds.get().at(sent), process_files().holds);
  hold.references.set(false, 1);
  drop_sent_hold(sent);
  return hold;
}

void drop_sent_hold(Id sent) { mark_closed(*all_holds.get().at(sent)); }
OpenFile& file_of_hold(Id hold) { return all_holds.get().at(hold)->file; }

void add_reference(Hold& hold) {
  // 0 means that another thread closed the hold after our lookup. The search also runs that close first.
  const auto add = [](Value old) { return write_if(old != 0, old + 1); };
  if (hold.references.change(process_is_threaded(), add) == 0) discard_execution();
}

void drop_reference(Hold& hold) {
  const auto drop = [](Value old) { return std::optional(old - 1); };
  if (hold.references.change(process_is_threaded(), drop) != 1) return;
  mark_closed(hold);
  process_files().holds.erase(hold.id);
}

void retain(const Mapping& mapping) {
  if (mapping.hold != nullptr) add_reference(*mapping.hold);
  if (mapping.segment != nullptr) count_attachment(*mapping.segment, 1);
}

void release(const Mapping& mapping) {
  if (mapping.hold != nullptr) drop_reference(*mapping.hold);
  if (mapping.segment != nullptr) count_attachment(*mapping.segment, -1);
}

bool is_still_open(Id first_hold) { return any_open(*all_holds.get().at(first_hold)); }

}  // namespace files

using namespace files;

bool is_captured_output(int descriptor) { return process_files().descriptors[descriptor].captured; }

void open_standard_descriptors() {
  constexpr mode_t usual_umask = 022;
  ProcessFiles& files = *(own_files.get() = &make<ProcessFiles>(this_process()));
  files.umask.set(false, usual_umask);
  for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    Descriptor& descriptor = files.descriptors[number];
    descriptor.captured = number != STDIN_FILENO;
    descriptor.state.set(false,
                         reserved_id(this_process(), descriptor.captured ? StandardOutput : StandardInput));
  }
}

static ProcessFiles& derive_files(bool has_mappings) {
  ProcessFiles& parent = process_files();
  auto& child = make<ProcessFiles>();
  const bool threaded = process_is_threaded();
  ArenaMap<Id, Hold*>& inherited = make<ArenaMap<Id, Hold*>>();
  const auto inherit = [&](Hold& hold) -> Hold& {
    Hold*& copy = inherited[hold.id];
    if (copy == nullptr) copy = &derive_hold(hold, child.holds);
    copy->references.set(false, copy->references.get(false) + 1);
    return *copy;
  };

  child.umask.set(false, parent.umask.get(threaded));
  child.directory = parent.directory;
  if (has_mappings) child.named_pages.set(false, parent.named_pages.get(threaded));
  for (auto& [number, descriptor] : parent.descriptors) {
    const std::uint64_t state = descriptor.state.get(threaded);
    if (state == 0) continue;
    child.descriptors[number].state.set(
        false, state_for(inherit(*hold_in(state)), (state & close_on_exec_bit) != 0));
    child.descriptors[number].captured = descriptor.captured;
  }
  if (!has_mappings) return child;
  for (const auto& [start, mapping] : parent.mappings) {
    auto& copy = child.mappings[start] = mapping;
    if (mapping.hold != nullptr) copy.hold = &inherit(*mapping.hold);
    if (mapping.segment != nullptr) count_attachment(*mapping.segment, 1);
  }
  return child;
}

static void detach_segments(const ProcessFiles& files) {
  for (const auto& [start, mapping] : files.mappings) {
    if (mapping.segment != nullptr) count_attachment(*mapping.segment, -1);
  }
}

void prepare_descriptors_for_fork() { files_for_child.get() = &derive_files(true); }
ProcessFiles& copy_descriptors() { return derive_files(false); }

ProcessFiles& hand_over_descriptors() {
  ProcessFiles& old = process_files();
  ProcessFiles& next = derive_files(false);
  for (auto& [inode, locked] : old.record_locked) next.record_locked[inode].set(false, is_raised(locked));
  for (auto& [set, used] : old.semaphores_to_undo) next.semaphores_to_undo[set].set(false, is_raised(used));
  if (!old.record_locked.empty()) abandon_lock_waits();
  detach_segments(old);
  for (const auto& [id, hold] : old.holds) mark_closed(*hold);
  return next;
}

void adopt_descriptors(ProcessFiles& files) { (own_files.get() = &files)->process = this_process(); }
void adopt_descriptors_after_fork() { adopt_descriptors(*files_for_child.get()); }

void close_descriptors_on_exec() {
  for (auto& [number, descriptor] : process_files().descriptors) {
    if (closes_on_exec(number)) release_descriptor(number);
  }
}

void close_descriptors_from(int lowest) {
  if (process_is_threaded()) unsupported("closing a range of descriptors in a process with threads");
  for (auto& [number, descriptor] : process_files().descriptors) {
    if (number >= lowest && descriptor.state.get(false) != 0) release_descriptor(number);
  }
}

void close_all_descriptors() {
  // A rank may be killed before it has opened anything.
  if (own_files.get() == nullptr) return;
  ProcessFiles& files = process_files();
  detach_segments(files);
  if (!files.record_locked.empty()) abandon_lock_waits();
  for (const auto& [inode, locked] : files.record_locked) release_record_locks(*find_inode(inode));
  for (const auto& [set, used] : files.semaphores_to_undo) undo_semaphore_operations(set);
  for (const auto& [id, hold] : files.holds) mark_closed(*hold);
}

}  // namespace shmcheck::sim
