// Makes the addresses that programs call in place of modelled functions.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "shmcheck/sim/load/imports.hpp"
#include "shmcheck/sim/space/pages.hpp"

namespace shmcheck::sim {

class GateTable {
 public:
  explicit GateTable(const Imports& imports);

  const Imports& imports() const { return imports_; }
  std::uint64_t entry_for(const Import& model);

 private:
  const Imports& imports_;
  Pages pages_;
  std::unordered_map<std::uintptr_t, std::uint64_t> entries_;
};

}  // namespace shmcheck::sim
