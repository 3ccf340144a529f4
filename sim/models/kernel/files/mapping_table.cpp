#include "shmcheck/sim/models/kernel/files/mapping_table.hpp"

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

void forget_mappings(void* address, std::uint64_t length) {
  for_each_mapping(address, length, [](std::uintptr_t start, Mapping& recorded) {
    const Mapping mapping = recorded;
    process_files().mappings.erase(start);
    release(mapping);
  });
}

}  // namespace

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
  mapping.end = operand(address) + length;
  retain(mapping);
  forget_mappings(address, length);
  process_files().mappings[operand(address)] = mapping;
  return reinterpret_cast<Result>(address);
}

void remove_mappings(void* address, std::uint64_t length) {
  unmap(address, length);
  forget_mappings(address, length);
}

}  // namespace shmcheck::sim::files
