// The launcher's side of PMI-1, modelled at the functions of pmi.h.
#pragma once

#include "shmcheck/sim/load/imports.hpp"

namespace shmcheck::sim {

void add_pmi_imports(Imports& imports);

/// The calling rank's process is ending, however it ends: barriers that it has not entered fail.
void leave_job();

}  // namespace shmcheck::sim
