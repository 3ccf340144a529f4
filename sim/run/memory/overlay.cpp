// After `fork`, parent and child have different private memory at the same addresses. The memory of
// one member of such a family is in place; the others' is put aside until they run.
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "shmcheck/sim/run/memory/private_memory.hpp"

namespace shmcheck::sim {
namespace {

constexpr std::uint64_t most_copied_bytes = 256 * layout::mib;

/// Visits the thread-locals and the stack. The return address is just below the thread's frames.
void for_each_thread_range(const Thread& thread, FunctionRef<void(AddressRange)> visit) {
  visit(
      {thread.model_locals, thread.program_locals + thread.process->image->program().thread_locals.p_memsz});
  visit({thread.gate.registers.rsp - sizeof(std::uint64_t), thread.stack_top});
}

/// Visits the threads whose stacks are in use.
void for_each_thread(const Process& process, FunctionRef<void(const Thread&)> visit) {
  for (const ThreadId id : process.slots) {
    const Thread& thread = engine().thread(id);
    if (thread.process == &process && (id == process.id || (thread.has_begun && is_live(thread))))
      visit(thread);
  }
}

void for_each_private_range(const Process& process, FunctionRef<void(AddressRange)> visit) {
  for_each_process_range(process, visit);
  for (const AddressRange range : process.inherited_ranges) visit(range);
  for_each_thread(process, [&](const Thread& thread) { for_each_thread_range(thread, visit); });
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
  // `fork` copies one thread, which becomes the child's first. Of the others, only the memory is left.
  child.inherited_ranges.append(parent.inherited_ranges);
  for_each_thread(parent, [&](const Thread& thread) {
    if (&thread != &running())
      for_each_thread_range(thread, [&](AddressRange range) { child.inherited_ranges.push_back(range); });
  });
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
