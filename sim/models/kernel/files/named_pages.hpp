// The pages behind named semaphores.
#pragma once

#include "shmcheck/sim/models/kernel/files/inode.hpp"

namespace shmcheck::sim::files {

/// Maps the file's first page, unless the process has it open already. `close_named_page` undoes one call.
void* map_named_page(Inode& inode);

}  // namespace shmcheck::sim::files
