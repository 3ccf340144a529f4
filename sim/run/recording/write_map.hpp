// For each byte of memory, the steps of a trace that gave it its value.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "shmcheck/traces/host/address_range.hpp"

namespace shmcheck::sim {

/// Bytes are known by their `byte_identity`.
class WriteMap {
 public:
  using Steps = std::vector<std::uint32_t>;

  /// Without `steps`, the bytes are forgotten.
  void set(AddressRange bytes, const Steps& steps);
  /// Latest first. Of many, only the first few.
  Steps writers_of(AddressRange bytes) const;

 private:
  struct Run {
    std::uint64_t begin;
    Steps steps;
  };

  void split_at(std::uint64_t byte);

  /// By the end of each run.
  std::map<std::uint64_t, Run> runs_;
};

}  // namespace shmcheck::sim
