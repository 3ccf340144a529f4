#include "shmcheck/sim/load/gate_table.hpp"

#include <sys/mman.h>

#include "shmcheck/sim/arch/gate.hpp"
#include "shmcheck/sim/space/layout.hpp"

namespace shmcheck::sim {

GateTable::GateTable(const Imports& imports)
    : imports_(imports), pages_(layout::gates, layout::gates_bytes, PROT_READ | PROT_WRITE | PROT_EXEC) {}

std::uint64_t GateTable::entry_for(const Import& model) {
  const auto [entry, is_new] =
      entries_.try_emplace(&model, layout::gates + entries_.size() * gate_entry_bytes);
  auto* enter = model.kind == Import::Kind::WideModel    ? shmcheck_enter_wide
                : model.kind == Import::Kind::AccessHook ? shmcheck_enter_access
                : model.kind == Import::Kind::RangeHook  ? shmcheck_enter_range
                                                         : shmcheck_enter;
  if (!is_new) return entry->second;
  write_gate_entry(entry->second, enter, model.target);
  models_.push_back(&model);
  return entry->second;
}

const Import& GateTable::import_at(std::uint64_t entry) const {
  return *models_[(entry - layout::gates) / gate_entry_bytes];
}

}  // namespace shmcheck::sim
