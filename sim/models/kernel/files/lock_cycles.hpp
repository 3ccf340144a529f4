// Finds cycles of processes that wait for each other's POSIX record locks, which Linux refuses with EDEADLK.
#pragma once

#include "shmcheck/sim/models/kernel/files/inode.hpp"
#include "shmcheck/sim/models/kernel/files/lock_list.hpp"

namespace shmcheck::sim::files {

/// False if nobody can come to wait for the caller's process while the caller waits. It is no event.
bool can_be_in_a_cycle();

/// Notes that the caller waits for `wanted`, unless that would close a cycle: then it returns false.
bool begin_lock_wait(Inode& inode, const Lock& wanted);
void end_lock_wait();

/// At the end of a process.
void abandon_lock_waits();

}  // namespace shmcheck::sim::files
