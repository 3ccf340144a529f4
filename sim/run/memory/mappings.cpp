// Implements api/mappings.hpp: each process's sorted list of mappings, and the host memory behind them.
#include "shmcheck/sim/api/mappings.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/api/reductions.hpp"
#include "shmcheck/sim/run/core/interruptions.hpp"
#include "shmcheck/sim/run/core/regions.hpp"
#include "shmcheck/sim/run/memory/mapping_users.hpp"
#include "shmcheck/sim/run/memory/private_memory.hpp"
#include "shmcheck/sim/run/recording/recorder.hpp"

namespace shmcheck::sim {
namespace {

using Mappings = ArenaList<Mapping>;

Mapping* first_ending_after(Mappings& mappings, std::uint64_t address) {
  return std::ranges::partition_point(mappings,
                                      [&](const Mapping& each) { return each.range.end <= address; });
}

void split_at(Mappings& mappings, std::uint64_t address) {
  Mapping* found = first_ending_after(mappings, address);
  if (found == mappings.end() || found->range.begin >= address) return;
  if (found->block_bytes != 0) unsupported("changing the mapping of part of a block from malloc");
  Mapping rest = *found;
  rest.offset += address - rest.range.begin;
  rest.range.begin = found->range.end = address;
  mappings.insert(found + 1, rest);
}

/// The running process's mappings in a range, split so that none sticks out.
std::span<Mapping> mappings_within(const void* address, std::uint64_t length) {
  Mappings& mappings = running().process->mappings;
  const std::uint64_t begin = layout::address(address);
  split_at(mappings, begin);
  split_at(mappings, begin + length);
  return {first_ending_after(mappings, begin), first_ending_after(mappings, begin + length)};
}

/// Reports a race if another thread's access to the mappings does not happen before this point.
void check_exclusive(std::span<const Mapping> mappings, std::string_view operation) {
  for (const Mapping& mapping : mappings) {
    const std::uint64_t identity = byte_identity(layout::pointer(mapping.range.begin));
    check_removal(mapping.range.begin, {mapping.range.end - mapping.range.begin, identity}, operation);
  }
}

void* add_mapping(Mapping mapping, std::uint64_t length, std::uint64_t alignment, void* fixed,
                  bool is_unset = false) {
  finish_pending_access();
  Thread& self = running();
  Engine& state = engine();
  const std::uint64_t address =
      fixed != nullptr ? layout::address(fixed) : self.slot.take_addresses(length, alignment);
  if (address == 0) unsupported("a thread that maps more than 40 GiB in one execution");
  if (fixed == nullptr && self.process->has_unmapped)
    assume("A mapping, or a block of more than 128 KiB, does not get the address of an earlier one.");
  mapping.range = {address, address + length};
  if (fixed != nullptr) {
    if (process_is_threaded()) keep_all_orders();
    claim_addresses(mapping);
    unmap(fixed, length);
  }
  if (mapping.object == nullptr) state.private_bytes += length;
  const HostMemory::Backed backed =
      is_unset ? state.host_memory.back_with_pattern(mapping.range)
      : mapping.object == nullptr
          ? state.host_memory.back(mapping.range)
          : state.host_memory.back(mapping.range, state.store.file(mapping.object->extent), mapping.offset);
  if (backed == HostMemory::Backed::Refused) unsupported("more mappings than the host allows");
  // A checkpoint may have had other memory at these addresses.
  if (backed == HostMemory::Backed::Anew && fixed != nullptr) state.checkpoints.drop_all();
  Mappings& mappings = self.process->mappings;
  mappings.insert(first_ending_after(mappings, address), mapping);
  if (mapping.object != nullptr) note_new_mapping(mapping);
  return layout::pointer(address);
}

}  // namespace

void use_object(SharedObject& object, std::uint64_t end) {
  SharedStore& store = engine().store;
  if (end > max_object_bytes) unsupported("a file or segment of more than 32 GiB");
  if (object.extent == none && store.is_full())
    unsupported(text("more than {} files and segments in one execution", SharedStore::most_extents));
  if (object.extent == none) object.extent = store.add_extent();
  store.use(object.extent, end);
}

void* map_shared(SharedObject& object, std::uint64_t offset, std::uint64_t length, int protection,
                 void* fixed) {
  use_object(object, std::min(offset, max_object_bytes) + length);
  return add_mapping({.object = &object, .offset = offset, .protection = protection}, length, page_bytes,
                     fixed);
}

void* map_private(std::uint64_t length, int protection, void* fixed) {
  return add_mapping({.protection = protection}, length, page_bytes, fixed);
}

void* map_block(std::uint64_t size, std::uint64_t alignment, bool is_unset) {
  const Mapping block{.protection = PROT_READ | PROT_WRITE, .block_bytes = size};
  return add_mapping(block, layout::round_up(size, page_bytes), alignment, nullptr, is_unset);
}

void unmap(void* address, std::uint64_t length) {
  finish_pending_access();
  Process& process = *running().process;
  const std::span<Mapping> doomed = mappings_within(address, length);
  ++engine().mapping_changes;
  if (engine().has_signals && !doomed.empty())
    learn_interrupted_words(layout::address(address), length, Use::Write);
  check_exclusive(doomed, !doomed.empty() && doomed.front().block_bytes != 0 ? "free" : "munmap");
  for (const Mapping& mapping : doomed) {
    // Addresses are not reused, so without this a loop of large allocations would fill the host.
    const std::uint64_t bytes = mapping.range.end - mapping.range.begin;
    if (mapping.object == nullptr && !process.has_relatives && bytes >= layout::mib)
      zero_private(mapping.range.begin, bytes);
  }
  process.has_unmapped |= !doomed.empty();
  process.mappings.erase(doomed);
}

bool is_unmapped(const void* address, std::uint64_t length) {
  Mappings& mappings = running().process->mappings;
  const Mapping* next = first_ending_after(mappings, layout::address(address));
  return next == mappings.end() || next->range.begin >= layout::address(address) + length;
}

bool is_mapped(const void* address, std::uint64_t length) {
  const std::uint64_t end = layout::address(address) + length;
  for (std::uint64_t next = layout::address(address); next < end;) {
    const Mapping* mapping = find_mapping(*running().process, next);
    if (mapping == nullptr) return false;
    next = mapping->range.end;
  }
  return true;
}

void protect(void* address, std::uint64_t length, int protection) {
  if (process_is_threaded()) keep_all_orders();
  finish_pending_access();
  ++engine().mapping_changes;
  for (Mapping& mapping : mappings_within(address, length)) {
    if ((mapping.protection & ~protection) != 0) check_exclusive({&mapping, 1}, "mprotect");
    if (process_is_threaded()) {
      mapping.change = &make<ProtectionChange>(
          protection, running().id, running().executed,
          mapping.change != nullptr ? mapping.change : &make<ProtectionChange>(mapping.protection));
    } else {
      mapping.change = nullptr;
    }
    mapping.protection = protection;
    if (mapping.object != nullptr) note_protection(mapping);
  }
}

std::span<std::byte> object_bytes(SharedObject& object, std::uint64_t offset, std::uint64_t length, Use use,
                                  std::string_view operation) {
  finish_pending_access();
  use_object(object, std::min(offset, max_object_bytes) + length);
  const Region region{length, identity_in(object, offset)};
  Recorder* recorder = engine().recorder;
  check_plain(
      region.identity, length, use,
      recorder == nullptr ? none : recorder->add_object_access(object, offset, length, use, operation));
  return {engine().store.bytes(object.extent) + offset, length};
}

void fill_object(SharedObject& object, std::span<const std::byte> bytes) {
  use_object(object, bytes.size());
  std::ranges::copy(bytes, engine().store.bytes(object.extent));
}

std::span<const std::byte> used_bytes(const SharedObject& object) {
  if (object.extent == none) return {};
  return {engine().store.bytes(object.extent), engine().store.used_bytes(object.extent)};
}

void shrink_object(SharedObject& object, std::uint64_t new_size, std::uint64_t old_size) {
  Engine& state = engine();
  use_object(object, 0);
  // Only the words that have been touched can race, and the object may be huge.
  std::pmr::vector<std::uint64_t>& touched = make<std::pmr::vector<std::uint64_t>>(arena());
  const std::uint64_t begin = identity_in(object, new_size);
  state.shadow.for_each_history(begin, old_size - new_size,
                                [&](std::uint64_t word, std::uint32_t) { touched.push_back(word); });
  const std::uint32_t note = current_step();
  for (const std::uint64_t word : touched) {
    const std::uint64_t first = std::max(word, begin);
    check_plain(first, word + Shadow::word_bytes - first, Use::Write, note);
  }
  ++state.mapping_changes;
  state.store.cut(object.extent, new_size);
}

}  // namespace shmcheck::sim
