#include "shmcheck/sim/models/kernel/files/mapping_table.hpp"

#include "shmcheck/sim/api/memory.hpp"

namespace shmcheck::sim::files {
namespace {

void split_at(std::uintptr_t address) {
  auto& mappings = process_files().mappings;
  const auto after = mappings.lower_bound(address);
  if (after == mappings.begin()) return;
  Mapping& around = std::prev(after)->second;
  if (around.end <= address) return;
  const Mapping upper = mappings[address] = around;
  around.end = address;
  retain(upper);
}

bool has_readable_byte(std::uint64_t page) {
  // Heap blocks are aligned, but need not start a page.
  for (std::uint64_t byte = page; byte < page + page_bytes; byte += alignof(std::max_align_t)) {
    if (readable_extent(byte, 1).bytes != 0) return true;
  }
  return false;
}

void forget_mappings(void* address, std::uint64_t length) {
  for_each_mapping(address, length, [](std::uintptr_t start, Mapping& recorded) {
    const Mapping mapping = recorded;
    process_files().mappings.erase(start);
    release(mapping);
  });
}

}  // namespace

bool has_pages(const void* address, std::uint64_t length) {
  if (length >= impossible_bytes || operand(address) >= impossible_bytes) return false;
  if (is_mapped(address, length)) return true;
  const std::uint64_t end = operand(address) + length;
  for (std::uint64_t page = operand(address) / page_bytes * page_bytes; page < end; page += page_bytes) {
    if (!is_mapped(layout::pointer(page), 1) && !has_readable_byte(page)) return false;
  }
  return true;
}

void for_each_mapping(void* address, std::uint64_t length,
                      FunctionRef<void(std::uintptr_t, Mapping&)> visit) {
  const std::uintptr_t end = operand(address) + length;
  split_at(operand(address));
  split_at(end);
  auto& mappings = process_files().mappings;
  // Other threads may change the map during a visit, so no iterator is kept.
  for (auto next = mappings.lower_bound(operand(address)); next != mappings.end() && next->first < end;) {
    const std::uintptr_t after = next->second.end;
    visit(next->first, next->second);
    next = mappings.lower_bound(after);
  }
}

Result record_mapping(void* address, std::uint64_t length, Mapping mapping) {
  if (process_files().has_unmapped)
    assume("The kernel never chooses the address of a mapping that has been removed.");
  mapping.end = operand(address) + length;
  retain(mapping);
  forget_mappings(address, length);
  process_files().mappings[operand(address)] = mapping;
  return reinterpret_cast<Result>(address);
}

void remove_mappings(void* address, std::uint64_t length) {
  process_files().has_unmapped = true;
  unmap(address, length);
  forget_mappings(address, length);
}

}  // namespace shmcheck::sim::files
