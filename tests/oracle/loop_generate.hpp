// Random programs whose threads wait, count, give up, back off and sleep. None has a data race.
#pragma once

#include <rapidcheck/Gen.h>

#include "shmcheck/tests/oracle/loop_program.hpp"

namespace shmcheck::oracle::loops {

rc::Gen<Program> programs();

}  // namespace shmcheck::oracle::loops
