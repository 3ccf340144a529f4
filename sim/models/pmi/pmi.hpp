// The launcher's side of PMI-1, modelled at the functions of pmi.h.
#pragma once

#include "shmcheck/sim/load/imports.hpp"

namespace shmcheck::sim {

void add_pmi_imports(Imports& imports);

}  // namespace shmcheck::sim
