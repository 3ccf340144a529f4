// A half-open range of addresses.
#pragma once

#include <cstdint>

namespace shmcheck {

struct AddressRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  [[nodiscard]] bool contains(std::uint64_t address) const { return begin <= address && address < end; }
};

}  // namespace shmcheck
