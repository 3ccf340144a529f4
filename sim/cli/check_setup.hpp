// What `check` and `orders` both do before their first search.
#pragma once

#include "shmcheck/sim/check/worker_limits.hpp"
#include "shmcheck/sim/cli/request.hpp"
#include "shmcheck/traces/dwarf_symbols.hpp"

namespace shmcheck::cli {

/// Reads the suppressions, and builds the programs that are source files.
model::Job prepare_job(const CheckRequest& request);

sim::WorkerLimits limits_of(const CheckRequest& request);

/// The lines that coverage counts. Workers that start later inherit the debug information that this reads.
model::Coverage lines_to_cover(const model::Job& job, traces::DwarfSymbols& symbols);

}  // namespace shmcheck::cli
