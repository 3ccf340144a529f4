// Random programs for the oracle, biased to the shapes that tell memory models apart.
#pragma once

#include <rapidcheck/Gen.h>

#include "shmcheck/tests/oracle/program.hpp"

namespace shmcheck::oracle {

rc::Gen<Program> programs();

}  // namespace shmcheck::oracle
