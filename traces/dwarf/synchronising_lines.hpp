// The lines of a program that coverage is measured against.
#pragma once

#include "shmcheck/model/records/summary.hpp"
#include "shmcheck/traces/dwarf/program.hpp"

namespace shmcheck::traces::dwarf {

/// The user's lines that call a hook of an atomic or a synchronising function, none of them reached. In the
/// files that have any, also those that the source shows and the build has left out.
model::Coverage synchronising_lines(Program& program);

}  // namespace shmcheck::traces::dwarf
