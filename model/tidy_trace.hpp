// Makes a freshly recorded trace shorter and more uniform, without changing what it says.
#pragma once

#include "shmcheck/model/trace.hpp"

namespace shmcheck::model {

/// Merges a lane's identical loads in a row into one step of several turns, and gives a place that has
/// no name the name that another step found for it.
void tidy(Trace& trace);

}  // namespace shmcheck::model
