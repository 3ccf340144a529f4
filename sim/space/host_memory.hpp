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

  /// Maps private memory that holds the pattern of uninitialised memory. Its pages cost nothing until
  /// touched.
  Backed back_with_pattern(AddressRange range);

  /// Takes addresses that belong to no slot. False if the host process is using some of them.
  bool reserve(AddressRange range);
  bool has_reserved(AddressRange range) const;

 private:
  struct Backing {
    AddressRange range;
    int file;
    std::uint64_t offset;
  };

  bool has_backing(const Backing& wanted) const;
  void note_backing(const Backing& added);
  bool grow_pattern_file(std::uint64_t bytes);

  int pattern_file_ = -1;
  std::uint64_t pattern_bytes_ = 0;
  /// Both lists are sorted by address.
  std::vector<Backing> backings_;
  std::vector<AddressRange> reserved_;
};

}  // namespace shmcheck::sim
