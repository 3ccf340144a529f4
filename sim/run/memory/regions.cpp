// Classifies an address for the running process, and names it for traces.
#include "shmcheck/sim/run/core/regions.hpp"

#include <link.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/run/core/scheduler.hpp"
#include "shmcheck/sim/run/recording/recorder.hpp"

namespace shmcheck::sim {
namespace {

constexpr std::string_view unmapped = "nothing is mapped there";

using Trap = Region::Trap;

Region invalid(std::string_view problem, Trap trap = Trap::Unmapped) {
  return {.problem = problem, .trap = trap};
}

Region private_region(const Process& process, std::uint64_t address, std::uint64_t bytes) {
  return {bytes, private_identity(process, address), process.is_threaded};
}

/// The host's libraries, to whose constants the program gets pointers, and the C library's thread-locals.
const std::vector<AddressRange>& host_ranges() {
  static const std::vector<AddressRange> ranges = [] {
    std::vector<AddressRange> found;
    const auto add_object = [](dl_phdr_info* object, std::size_t /*size*/, void* list) {
      for (const Elf64_Phdr& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
        if (segment.p_type != PT_LOAD && segment.p_type != PT_TLS) continue;
        const std::uint64_t begin = segment.p_type == PT_TLS ? layout::address(object->dlpi_tls_data)
                                                             : object->dlpi_addr + segment.p_vaddr;
        if (begin != 0)
          static_cast<std::vector<AddressRange>*>(list)->push_back({begin, begin + segment.p_memsz});
      }
      return 0;
    };
    dl_iterate_phdr(add_object, &found);
    return found;
  }();
  return ranges;
}

Region foreign_region(std::uint64_t address, std::uint64_t limit, Use use) {
  if (address == layout::address(&errno)) return {std::min<std::uint64_t>(limit, sizeof(int)), address};
  // One model may hand its own locals to another, as `signal` does to `sigaction`.
  const std::uint64_t engine_frames = running().gate.engine_rsp;
  if (address >= layout::address(__builtin_frame_address(0)) && address < engine_frames)
    return {limit, address};
  if (address < page_bytes) return invalid("it is a null pointer");
  const std::string_view import = running().process->image->trapped_import(address);
  if (!import.empty()) unsupported(import);
  for (const AddressRange range : host_ranges()) {
    if (!range.contains(address)) continue;
    return use == Use::Read ? Region{std::min(limit, range.end - address), address}
                            : invalid("it is read-only");
  }
  return invalid(unmapped);
}

Region mapped_region(const Process& process, std::uint64_t address, std::uint64_t limit, Use use) {
  const Mapping* mapping = find_mapping(process, address);
  if (mapping == nullptr) return invalid(unmapped);
  if (mapping->protection == PROT_NONE) return invalid("its mapping allows no access", Trap::Protected);
  if (use == Use::Write && (mapping->protection & PROT_WRITE) == 0)
    return invalid("its mapping is read-only", Trap::Protected);
  if (!is_surely_allowed(*mapping, use))
    return invalid("only another thread's mprotect allows it, and that may come later", Trap::Protected);
  const std::uint64_t end =
      mapping->block_bytes == 0 ? mapping->range.end : mapping->range.begin + mapping->block_bytes;
  if (address >= end) return invalid("it is outside every block of the heap", Trap::None);
  const std::uint64_t bytes = std::min(limit, end - address);
  if (mapping->object == nullptr) return private_region(process, address, bytes);
  return {bytes, identity_in(*mapping->object, mapping->offset + address - mapping->range.begin), true,
          mapping};
}

Region heap_region(const Process& process, std::uint64_t address, std::uint64_t limit) {
  if (granule_if_used(address) == Outside)
    return invalid("it is outside every block of the heap", Trap::None);
  std::uint64_t end = address / granule_bytes * granule_bytes;
  for (const Granule* granule = &granule_at(address); *granule <= Whole; ++granule) {
    end += *granule;
    if (*granule != Whole || end - address >= limit) break;
  }
  if (end > address) return private_region(process, address, std::min(limit, end - address));
  return invalid(
      granule_at(address) == Freed ? "its block has been freed" : "it is outside every block of the heap",
      Trap::None);
}

Region image_region(const Process& process, std::uint64_t address, std::uint64_t limit, Use use) {
  const Program& program = process.image->program();
  const std::uint64_t offset = address - process.image->bias();
  if (program.writable.contains(offset))
    return private_region(process, address, std::min(limit, program.writable.end - offset));
  if (offset >= program.end) return invalid(unmapped);
  if (use == Use::Write) return invalid("it is read-only");
  return {std::min(limit, program.writable.begin - offset), private_identity(process, address)};
}

void share_stack_down_to(std::uint64_t address) {
  Thread& owner = owner_of_stack(address);
  const std::uint64_t depth = owner.stack_top - std::min(address, owner.stack_top);
  if (depth <= owner.shared_depth) return;
  // Doubling keeps a peer that walks down an array from starting over at each element.
  owner.shared_depth = std::max(depth, 2 * owner.shared_depth);
  owner.shares_stack = true;
  engine().lessons.shared_stacks.insert(owner.id);
  // The owner's accesses to those bytes were not recorded, so run again with the checks on.
  if (!engine().is_scripted) start_over();
}

}  // namespace

bool reaches_slot(const Process& process, ThreadId slot) {
  if (slot >= engine().thread_bound) return false;
  return engine().thread(slot).process == &process ||
         std::ranges::find(process.slots, slot) != process.slots.end();
}

Region find_region(std::uint64_t address, std::uint64_t limit, Use use) {
  const Process& process = *running().process;
  if (is_chosen_address(process, address)) return mapped_region(process, address, limit, use);
  if (!layout::is_in_a_slot(address)) return foreign_region(address, limit, use);
  const ThreadId slot = layout::slot_of(address);
  if (!reaches_slot(process, slot)) {
    return invalid(slot < engine().thread_bound ? "it is an address of another process" : unmapped);
  }
  const std::uint64_t offset = layout::offset_of(address);
  if (layout::mappings.holds(offset)) return mapped_region(process, address, limit, use);
  if (layout::heap.holds(offset)) return heap_region(process, address, limit);
  if (layout::image.holds(offset)) return image_region(process, address, limit, use);
  if (layout::stack.holds(offset) && !running().is_on_stack(address)) share_stack_down_to(address);
  const Thread& owner = engine().thread(slot);
  if (owner.status == Status::Ended && owner.process == &process && slot != process.id) {
    return invalid("it belongs to a thread that has ended", Trap::None);
  }
  for (const layout::Area area : {layout::stack, layout::thread_locals, layout::process_locals}) {
    if (area.holds(offset)) return private_region(process, address, std::min(limit, area.end() - offset));
  }
  const bool is_below_stack = offset < layout::stack.begin && offset >= layout::thread_locals.end();
  return invalid(is_below_stack ? "the stack has overflowed" : unmapped);
}

const Mapping* find_mapping(const Process& process, std::uint64_t address) {
  const Mapping* found = std::ranges::partition_point(
      process.mappings, [&](const Mapping& each) { return each.range.end <= address; });
  return found != process.mappings.end() && found->range.begin <= address ? found : nullptr;
}

bool is_surely_allowed(const Mapping& mapping, Use use) {
  const Thread& self = running();
  for (const ProtectionChange* change = mapping.change; change != nullptr && !self.loops.is_dry();
       change = change->earlier) {
    if (change->protection == PROT_NONE || (use == Use::Write && (change->protection & PROT_WRITE) == 0))
      return false;
    if (change->thread == none || change->thread == self.id ||
        engine().graph->depends_on(self.last_event, {.thread = change->thread, .index = change->events}))
      break;
  }
  return true;
}

std::uint64_t identity_in(const SharedObject& object, std::uint64_t offset) {
  return shared_identity_bit | (object.extent * max_object_bytes + offset);
}

std::uint64_t address_identity(const volatile void* address) {
  return private_identity(*running().process, layout::address(address));
}

std::uint64_t byte_identity(const volatile void* address) {
  const Mapping* mapping = find_mapping(*running().process, layout::address(address));
  if (mapping == nullptr || mapping->object == nullptr) return address_identity(address);
  return identity_in(*mapping->object, mapping->offset + layout::address(address) - mapping->range.begin);
}

bool is_in_shared_mapping(std::uint64_t address) {
  if (!layout::mappings.holds(layout::offset_of(address)) && !running().process->has_chosen_addresses)
    return false;
  const Mapping* mapping = find_mapping(*running().process, address);
  return mapping != nullptr && mapping->object != nullptr;
}

model::Place place_of(std::uint64_t address, std::uint64_t size) {
  const Recorder& recorder = *engine().recorder;
  const ThreadId slot = layout::slot_of(address);
  const bool is_in_a_thread = layout::is_in_a_slot(address) && slot < engine().thread_bound;
  // A stray pointer is best explained by what it means to the process that it came from.
  const Process& own = *running().process;
  const bool is_stray = is_in_a_thread && !reaches_slot(own, slot) && !is_chosen_address(own, address);
  const Process& process = is_stray ? *engine().thread(slot).process : own;
  const Mapping* mapping = find_mapping(process, address);
  if (mapping != nullptr && mapping->object != nullptr) {
    return {std::string(mapping->object->label), mapping->offset + address - mapping->range.begin, size};
  }
  if (!is_in_a_thread && mapping != nullptr)
    return {fmt::format("private mapping at {:#x}", mapping->range.begin), address - mapping->range.begin,
            size};
  if (!is_in_a_thread) return {"memory", address, size};
  const std::uint64_t offset = layout::offset_of(address);
  const auto in = [&](std::string_view what, ThreadId owner, std::uint64_t from) {
    return model::Place{fmt::format("{} of {}", what, recorder.lane_name(owner)), offset - from, size};
  };
  if (layout::image.holds(offset)) return in("globals", process.id, 0);
  if (layout::process_locals.holds(offset)) return in("C library", process.id, layout::process_locals.begin);
  if (layout::thread_locals.holds(offset)) return in("thread-locals", slot, layout::thread_locals.begin);
  if (layout::stack.holds(offset)) return in("stack", slot, layout::stack.begin);
  if (layout::heap.holds(offset)) return in("heap", slot, layout::heap.begin + layout::colour(slot));
  if (layout::mappings.holds(offset)) return in("mappings", slot, layout::mappings.begin);
  return {"memory", address, size};
}

}  // namespace shmcheck::sim
