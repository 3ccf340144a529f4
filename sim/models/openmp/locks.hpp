// Critical sections and the lock routines.
#pragma once

#include "shmcheck/sim/models/pthread/objects.hpp"

namespace shmcheck::sim::openmp {

/// 0 while it is free. It fits in `omp_lock_t`, and in what each compiler sets aside for a critical section.
using Lock = Word<std::uint32_t>;

void set_lock(Lock* lock, std::string_view operation);
void unset_lock(Lock* lock, std::string_view operation);

}  // namespace shmcheck::sim::openmp
