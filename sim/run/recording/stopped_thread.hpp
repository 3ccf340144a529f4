// The running thread as `model::Symbols` sees it, to find its line and the names of its variables.
#pragma once

#include "shmcheck/model/records/symbols.hpp"

namespace shmcheck::sim {

model::StoppedThread stopped_thread();

}  // namespace shmcheck::sim
