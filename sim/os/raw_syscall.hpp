// `syscall`, which hands each number to the model that the C library's own function has.
#pragma once

namespace shmcheck::sim {

long raw_syscall(long number, ...);

}  // namespace shmcheck::sim
