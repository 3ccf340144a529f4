// Makes the addresses that programs call in place of modelled functions.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "shmcheck/sim/load/imports.hpp"
#include "shmcheck/sim/space/pages.hpp"

namespace shmcheck::sim {

class GateTable {
 public:
  explicit GateTable(const Imports& imports);

  const Imports& imports() const { return imports_; }
  std::uint64_t entry_for(const Import& model);
  const Import& import_at(std::uint64_t entry) const;

 private:
  const Imports& imports_;
  Pages pages_;
  std::unordered_map<const Import*, std::uint64_t> entries_;
  /// In the order of their entries.
  std::vector<const Import*> models_;
};

}  // namespace shmcheck::sim
