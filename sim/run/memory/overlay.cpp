// After `fork`, parent and child have different private memory at the same addresses. The memory of
// one member of such a family is in place; the others' is put aside until they run.
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "shmcheck/sim/run/memory/private_memory.hpp"

namespace shmcheck::sim {
namespace {

constexpr std::uint64_t most_copied_bytes = 256 * layout::mib;

void for_each_private_range(const Process& process, FunctionRef<void(AddressRange)> visit) {
  for_each_process_range(process, visit);
  // `fork` copies one thread, which becomes the child's first. The return address is just below its frames.
  const Thread& thread = engine().thread(process.id);
  visit({thread.model_locals, thread.program_locals + process.image->program().thread_locals.p_memsz});
  visit({thread.gate.registers.rsp - sizeof(std::uint64_t), thread.stack_top});
}

void put_aside(Process& process) {
  process.aside_ranges.clear();
  process.aside_bytes.clear();
  for_each_private_range(process, [&](AddressRange range) {
    if (process.aside_bytes.size() + (range.end - range.begin) > most_copied_bytes) {
      unsupported("a forked process with more than 256 MiB of private memory");
    }
    process.aside_ranges.push_back(range);
    process.aside_bytes.insert(process.aside_bytes.end(), layout::pointer(range.begin),
                               layout::pointer(range.end));
  });
}

/// The relative whose memory is in place. The record of the family's first process holds the pointer.
Process*& resident(const Process& member) { return engine().thread(member.home).own_process.resident; }

}  // namespace

void share_addresses(Process& parent, Process& child) {
  parent.has_relatives = child.has_relatives = true;
  resident(parent) = &parent;
  if (engine().unset.is_following) engine().unset.shadow.copy_for_child(parent.id, child.id);
  put_aside(child);
}

void bring_in(Process& process) {
  Process* previous = std::exchange(resident(process), &process);
  if (previous == &process) return;
  if (!previous->fate.has_ended) put_aside(*previous);
  const std::byte* next = process.aside_bytes.data();
  for (const AddressRange range : process.aside_ranges) {
    std::memcpy(layout::pointer(range.begin), next, range.end - range.begin);
    next += range.end - range.begin;
  }
}

}  // namespace shmcheck::sim
