// The host's mappings behind the simulated ones, kept between executions to save system calls.
#pragma once

#include <cstdint>
#include <vector>

#include "shmcheck/traces/host/address_range.hpp"

namespace shmcheck::sim {

class HostMemory {
 public:
  HostMemory() = default;
  HostMemory(const HostMemory&) = delete;
  HostMemory& operator=(const HostMemory&) = delete;
  ~HostMemory();

  enum class Backed : std::uint8_t { AsBefore, Anew, Refused };

  /// Maps `file` from `offset` on, or zeros if there is no file. `range` is in a slot or is reserved.
  Backed back(AddressRange range, int file = -1, std::uint64_t offset = 0);

  /// Takes addresses that belong to no slot. False if the host process is using some of them.
  bool reserve(AddressRange range);
  bool has_reserved(AddressRange range) const;

 private:
  struct Backing {
    AddressRange range;
    int file;
    std::uint64_t offset;
  };

  /// Both lists are sorted by address.
  std::vector<Backing> backings_;
  std::vector<AddressRange> reserved_;
};

}  // namespace shmcheck::sim
