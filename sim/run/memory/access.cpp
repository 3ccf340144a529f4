// Checks each access to the program's memory: validity, SIGBUS, crash points and races.
#include "shmcheck/sim/api/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "shmcheck/sim/run/core/address_reuse.hpp"
#include "shmcheck/sim/run/core/interruptions.hpp"
#include "shmcheck/sim/run/core/pending_access.hpp"
#include "shmcheck/sim/run/core/reductions.hpp"
#include "shmcheck/sim/run/core/regions.hpp"
#include "shmcheck/sim/run/core/scheduler.hpp"
#include "shmcheck/sim/run/faults/faults.hpp"
#include "shmcheck/sim/run/recording/findings.hpp"
#include "shmcheck/sim/run/recording/recorder.hpp"
#include "shmcheck/sim/space/granules.hpp"

namespace shmcheck::sim {
namespace {

using UnalignedWord [[gnu::aligned(1), gnu::may_alias]] = std::uint64_t;

/// An access to a block that another thread has just freed is a race, whichever of them ran first.
void check_against_free(std::uint64_t address, Use use, std::string_view operation) {
  if (!layout::is_in_a_slot(address) || !layout::heap.holds(layout::offset_of(address))) return;
  if (!process_is_threaded() || granule_if_used(address) != Freed) return;
  const Region region{1, address_identity(layout::pointer(address))};
  Recorder* recorder = engine().recorder;
  check_plain(region.identity, 1, use,
              recorder == nullptr ? none : recorder->add_access(address, region, use, operation));
}

/// Whether a handler has dealt with a fault, so that the access is to be tried again. Only one in a mapping
/// can be meant. A system call would fail instead of raising the signal.
[[gnu::cold]] bool is_handled(int signal, std::uint64_t address, std::string_view operation, unsigned tries) {
  constexpr unsigned most_tries = 16;
  constexpr std::array user_mode_prefixes{
      "atomic", "load", "store", "exchange", "fetch_", "compare_exchange", "memc",
      "memm",   "memr", "mems",  "memp",     "str",    "pthread_",         "sem_"};
  const bool is_in_user_mode = operation.data() == own_read_text || operation.data() == own_write_text ||
                               std::ranges::any_of(user_mode_prefixes, [&](const char* prefix) {
                                 return operation.starts_with(prefix);
                               });
  if (!is_in_user_mode || tries >= most_tries) return false;
  finish_pending_access();
  if (signal == SIGSEGV && process_is_threaded())
    assume(
        "An access faults whenever another thread's `mprotect` could come too late for it, and not only "
        "sometimes.");
  return engine().models.handle_fault(signal, address);
}

/// With `tries`, the number of times that a handler has run for this access, one may run again.
Region valid_region(std::uint64_t address, std::uint64_t limit, Use use, std::string_view operation,
                    std::optional<unsigned> tries = std::nullopt) {
  const Region region = find_region(address, limit, use);
  if (region.is_tracked && region.shared == nullptr && layout::is_in_a_slot(address)) {
    const std::uint64_t offset = layout::offset_of(address);
    if (layout::heap.holds(offset)) check_allocation_order(address);
    if (layout::stack.holds(offset) && !running().is_on_stack(address))
      check_frame_of_peer(address, region.bytes, operation);
    if (layout::thread_locals.holds(offset) && layout::slot_of(address) != running().id)
      check_thread_local_of_peer(address);
  }
  if (region.bytes != 0) return region;
  if (region.trap == Region::Trap::Protected && tries && is_handled(SIGSEGV, address, operation, *tries))
    return valid_region(address, limit, use, operation, *tries + 1);
  if (region.trap != Region::Trap::None) engine().models.end_if_death_is_tested(SIGSEGV);
  check_against_free(address, use, operation);
  end_with_bad_access(address, std::min<std::uint64_t>(limit, layout::gib),
                      text("{} at address {:#x}: {}", operation, address, region.problem));
}

std::uint64_t identity_in_peer(std::uint64_t address, std::uint64_t size, std::string_view operation) {
  const Process& process = *running().process;
  const ThreadId slot = layout::slot_of(address);
  if (!layout::is_in_a_slot(address) || slot >= engine().thread_bound || process.has_relatives) return 0;
  const Thread& owner = engine().thread(slot);
  if (owner.process != &process || &owner == &running()) return 0;
  if (owner.slot.used_heap().contains(address)) {
    if (!is_in_globals_or_own_heap(owner, address, size)) return 0;
    check_allocation_order(address);
  } else {
    if (!owner.is_on_stack(address, size) || owner.stack_top - address > owner.shared_depth ||
        !is_live(owner))
      return 0;
    check_frame_of_peer(address, size, operation);
  }
  return private_identity(process, address);
}

bool allows_all(const Mapping& mapping) {
  return mapping.protection == (PROT_READ | PROT_WRITE) && is_surely_allowed(mapping, Use::Write);
}

std::uint64_t identity_in_private_mapping(std::uint64_t address, std::uint64_t size) {
  const Process& process = *running().process;
  const Mapping* mapping = find_mapping(process, address);
  if (mapping == nullptr || mapping->object != nullptr || !allows_all(*mapping)) return 0;
  const AddressRange range = mapping->range;
  const std::uint64_t bytes = mapping->block_bytes == 0 ? range.end - range.begin : mapping->block_bytes;
  return lies_in(address, size, range.begin, bytes) ? private_identity(process, address) : 0;
}

/// A quick way to the `byte_identity` of a valid access to private memory that `near_identity` does not know.
/// It makes the checks of `valid_region`. 0 if there is more to find out.
[[gnu::noinline]] std::uint64_t quick_identity(std::uint64_t address, std::uint64_t size,
                                               std::string_view operation) {
  if (layout::mappings.holds(layout::offset_of(address))) return identity_in_private_mapping(address, size);
  const Thread& self = running();
  const auto is_in = [&](ThreadId slot, layout::Area area) {
    return lies_in(address, size, layout::address_of(slot, area), area.bytes);
  };
  if (is_in(self.id, layout::thread_locals) || is_in(self.process->home, layout::process_locals))
    return private_identity(*self.process, address);
  return identity_in_peer(address, size, operation);
}

KnownSize& known_size(const SharedObject& object) {
  ArenaList<KnownSize>& sizes = running().known_sizes;
  KnownSize* found = std::ranges::find(sizes, &object, &KnownSize::object);
  KnownSize& known = found != sizes.end() ? *found : sizes.push_back({&object, 0, 0});
  const std::uint32_t cuts = engine().store.cuts(object.extent);
  if (known.cuts != cuts)
    known = {&object, std::min(known.bytes, engine().store.uncut_bytes(object.extent)), cuts};
  return known;
}

/// Reads the object's size, as the kernel does on a page fault, and raises SIGBUS as it would.
void touch(SharedObject& object, std::uint64_t address, std::uint64_t offset, std::uint64_t bytes,
           std::string_view operation, unsigned tries) {
  finish_pending_access();
  Thread& self = running();
  self.loops.stop_skipping();
  const bool was_inside_call = std::exchange(self.is_inside_call, false);
  Recorder* recorder = engine().recorder;
  if (recorder != nullptr) recorder->open_touch();
  const auto size = static_cast<std::uint64_t>(load(object.size));
  std::uint64_t usable = layout::round_up(size, page_bytes);
  const auto is_bus_error_handled = [&](std::uint64_t end) {
    if (is_handled(SIGBUS, address + std::max(offset, end) - offset, operation, tries)) return true;
    engine().models.end_if_death_is_tested(SIGBUS);
    return false;
  };
  if (offset + bytes > usable) {
    if (is_bus_error_handled(usable)) return;
    end_with_bad_access(address, bytes,
                        text("SIGBUS: {} at offset {} of {}, whose size is {}", operation,
                             std::max(offset, usable), object.label, size));
  }
  if (fault_enabled(model::Fault::Space)) {
    const std::uint64_t reserved =
        layout::round_up(static_cast<std::uint64_t>(load(object.reserved)), page_bytes);
    if (offset + bytes <= reserved) {
      usable = std::min(usable, reserved);
    } else if (inject(model::Fault::Space, "the device is full")) {
      if (is_bus_error_handled(reserved)) return;
      end_with_bad_access(address, bytes,
                          text("SIGBUS: {} at offset {} of {}, which has no space reserved there", operation,
                               std::max(offset, reserved), object.label));
    }
  }
  known_size(object).bytes = usable;
  self.near = {};
  if (recorder != nullptr) recorder->close_touch();
  self.is_inside_call = was_inside_call;
}

void keep_near(const Mapping& mapping, std::uint64_t known_bytes) {
  if (!allows_all(mapping)) return;
  running().near = {mapping.range.begin,
                    std::min(mapping.range.end - mapping.range.begin, known_bytes - mapping.offset),
                    identity_in(*mapping.object, mapping.offset), engine().mapping_changes};
}

/// A valid region. In shared memory, its first `needed` bytes (or all, if fewer) lie within the object.
Region touched_region(std::uint64_t address, std::uint64_t limit, std::uint64_t needed, Use use,
                      std::string_view operation) {
  for (unsigned tries = 0;; ++tries) {
    Region region = valid_region(address, limit, use, operation, 0);
    if (region.shared == nullptr) return region;
    SharedObject& object = *region.shared->object;
    const std::uint64_t offset = region.shared->offset + address - region.shared->range.begin;
    const std::uint64_t known = known_size(object).bytes;
    if (offset + std::min(needed, region.bytes) <= known) {
      region.bytes = std::min(region.bytes, known - offset);
      keep_near(*region.shared, known);
      return region;
    }
    touch(object, address, offset, std::min(needed, region.bytes), operation, tries);
  }
}

/// Whether a loop of the owner and a peer both write these stack bytes. Snapshots cannot tell the two apart.
bool is_contended_on_stack(Thread& self, std::uint64_t address, std::uint64_t bytes) {
  const bool is_owner = self.is_on_stack(address);
  if (is_owner && (!self.shares_stack || !self.loops.history().changes().is_in_loop())) return false;
  Engine& state = engine();
  bool is_contended = false;
  for (std::uint64_t word = address / 8 * 8; word < address + bytes; word += 8) {
    const bool has_both = (state.stack_writers[word] |= is_owner ? 1 : 2) == 3;
    const bool is_known =
        state.is_long ? has_both : state.lessons.premises.contended_stack_words.contains(word);
    if (has_both && !is_known) state.missed_premises().contended_stack_words.insert(word);
    is_contended |= is_known;
  }
  return is_contended;
}

void note_write(Thread& self, std::uint64_t address, std::uint64_t bytes) {
  const bool is_contended =
      layout::stack.holds(layout::offset_of(address)) && is_contended_on_stack(self, address, bytes);
  if ((is_contended || !self.is_on_stack(address)) && is_simulated_address(address) &&
      self.loops.history().changes().follows_write(bytes))
    defer_compare({address, address + bytes});
}

template <Use Kind>
[[gnu::noinline]] void check_regions(std::uint64_t address, std::uint64_t size, std::string_view operation) {
  for (std::uint64_t done = 0; done < size;) {
    Region region = touched_region(address + done, size - done, size - done, Kind, operation);
    if (Kind == Use::Write && region.shared != nullptr && has_crash_points()) {
      const std::size_t written =
          crash_point_of_write({layout::pointer(address + done), region.bytes}, operation);
      if (written < region.bytes) size = done + written;
      region = valid_region(address + done, written, Kind, operation);
    }
    if (address == layout::address(&errno)) Kind == Use::Read ? void(use_errno()) : set_errno(errno);
    if (region.is_tracked) {
      Recorder* recorder = engine().recorder;
      const std::uint32_t note =
          recorder == nullptr ? none : recorder->consider_access(address + done, region, Kind, operation);
      check_plain(region.identity, region.bytes, Kind, note);
    }
    done += region.bytes;
  }
  if (Kind == Use::Write && size != 0) note_write(running(), address, size);
}

template <Use Kind>
[[gnu::noinline]] void check_range(std::uint64_t address, std::uint64_t size, std::string_view operation) {
  Kind == Use::Read ? finish_pending_before_read() : finish_pending_access();
  Thread& self = running();
  check_own_code(self);
  if (engine().has_interruptions) [[unlikely]]
    offer_interruption(address, size, Kind, operation);
  count_plain_access(self);
  if (self.is_monitored()) {
    self.checked_at = self.executed;
    engine().models.judge_plain_access(address, size, Kind, operation);
  }
  const bool is_on_stack = self.is_on_stack(address, size);
  if (is_on_stack && !self.process->is_threaded) return;
  if (!is_on_stack) {
    ++self.gate.contacts;
  } else if (self.is_on_private_stack(address, size) && !engine().is_scripted) {
    self.stack_checked_at = self.executed;
    return;
  }

  std::uint64_t identity = near_identity(self, address, size);
  if (identity == 0 && size != 0 && !recording()) {
    const Image& image = *self.process->image;
    if (Kind == Use::Read && lies_in(address, size, image.bias(), image.program().writable.begin)) return;
    identity = quick_identity(address, size, operation);
  }
  const bool is_shared = is_shared_identity(identity);
  if (identity == 0 || size == 0 || recording() || (Kind == Use::Write && is_shared && has_crash_points()))
    return check_regions<Kind>(address, size, operation);
  if (is_shared || self.process->is_threaded) check_plain(identity, size, Kind, none);
  if (Kind == Use::Write) note_write(self, address, size);
}

template <Use Kind>
[[gnu::noinline]] void check_slowly(std::uint64_t address, std::uint64_t size, std::string_view operation) {
  if (!engine().sites.are_followed) return check_range<Kind>(address, size, operation);
  check_by_site(address, size, Kind, operation, [=] { check_range<Kind>(address, size, operation); });
}

/// The fast path: accesses to an unshared stack, or to a single-threaded process's memory, are only counted.
template <Use Kind>
[[gnu::always_inline]] inline void check_quickly(std::uint64_t address, std::uint64_t size,
                                                 std::string_view operation) {
  Thread& self = running();
  const Process& process = *self.process;
  if (pending_access.work != 0 || layout::slot_of(self.gate.registers.rip) != process.home ||
      self.is_monitored() || engine().checks_slowly || is_about_to_stall(self))
    return check_slowly<Kind>(address, size, operation);
  if (process.is_threaded) {
    if (!self.is_on_private_stack(address, size)) return check_slowly<Kind>(address, size, operation);
    self.stack_checked_at = self.executed;
  } else {
    if (size == 0 || !is_in_globals_or_own_heap(self, address, size) ||
        (Kind == Use::Write && self.loops.history().changes().may_follow_writes()))
      return check_slowly<Kind>(address, size, operation);
    ++self.gate.contacts;
  }
  ++engine().effort;
  ++self.plain_accesses;
}

/// What a model writes is set. The follower sees the program's own writes.
[[gnu::noinline]] void check_followed_write(std::uint64_t address, std::uint64_t size,
                                            std::string_view operation) {
  check_quickly<Use::Write>(address, size, operation);
  if (running().call_kind == CallKind::Hook) return;
  engine().unset.shadow.enter_process();
  engine().unset.shadow.set(address, size);
}

std::string_view atomic_operation(Use use) { return use == Use::Read ? "atomic read" : "atomic write"; }

}  // namespace

void check_read(const void* address, std::size_t size, std::string_view operation) {
  check_quickly<Use::Read>(layout::address(address), size, operation);
  if (engine().reductions.checks_addresses) [[unlikely]]
    hash_plain_read(layout::address(address), size);
  // Two words are often a pointer and its tag.
  const auto* words = static_cast<const UnalignedWord*>(address);
  if ((size == 8 || size == 16) && engine().plan.may_teach) note_value_read(words[0], address);
  if (size == 16 && engine().plan.may_teach) note_value_read(words[1], address);
}

void check_write(void* address, std::size_t size, std::string_view operation) {
  if (engine().unset.is_following) return check_followed_write(layout::address(address), size, operation);
  check_quickly<Use::Write>(layout::address(address), size, operation);
}

std::size_t readable_bytes(const void* address, std::size_t limit, std::string_view operation) {
  finish_pending_before_read();
  if (limit != 0 && (near_identity(running(), layout::address(address), limit) != 0 ||
                     quick_identity(layout::address(address), limit, operation) != 0))
    return limit;
  return touched_region(layout::address(address), std::max<std::size_t>(limit, 1), 1, Use::Read, operation)
      .bytes;
}

Extent readable_extent(std::uint64_t address, std::uint64_t limit) {
  const Region region = find_region(address, limit, Use::Read);
  return {region.bytes, region.problem};
}

bool is_simulated(const void* address) { return is_simulated_address(layout::address(address)); }

bool is_private(const void* address) {
  return !may_be_shared(layout::address(address)) && !(engine().has_signals && is_simulated(address));
}

std::string_view read_string(const char* string, std::string_view operation, std::size_t limit) {
  std::size_t length = 0;
  while (length < limit) {
    const std::size_t available =
        readable_bytes(string + length, std::min(limit - length, page_bytes), operation);
    const std::size_t found = strnlen(string + length, available);
    check_set(string + length, std::min(found + 1, available), operation);
    length += found;
    if (found < available) break;
  }
  check_read(string, length < limit ? length + 1 : length, operation);
  return {string, length};
}

std::uint64_t locate_word(std::uint64_t address, std::uint8_t size, Use use) {
  if (const std::uint64_t identity =
          (address & (size - 1U)) == 0 ? quick_identity(address, size, atomic_operation(use)) : 0)
    return identity;
  const Region region = touched_region(address, size, size, use, atomic_operation(use));
  if (address % size != 0) unsupported("an atomic access that is not aligned");
  if (region.bytes < size) valid_region(address + region.bytes, 1, use, atomic_operation(use));
  return region.identity;
}

std::uint64_t relocate_word(std::uint64_t address, std::uint8_t size, Use use) {
  if (const std::uint64_t identity = quick_identity(address, size, atomic_operation(use))) return identity;
  return valid_region(address, size, use, atomic_operation(use)).identity;
}

void note_object_size(SharedObject& object, std::uint64_t size) {
  if (fault_enabled(model::Fault::Space)) return;
  use_object(object, 0);
  known_size(object).bytes = layout::round_up(size, page_bytes);
  running().near = {};
}

}  // namespace shmcheck::sim
