#include "shmcheck/sim/load/imports.hpp"

#include <stdexcept>
#include <string>

namespace shmcheck::sim {

const Import* Imports::find(std::string_view name) const {
  const auto found = imports_.find(name);
  return found == imports_.end() ? nullptr : &found->second;
}

void Imports::add(std::string_view name, Import import) {
  if (!imports_.emplace(name, import).second) throw std::logic_error("two models of " + std::string(name));
}

}  // namespace shmcheck::sim
