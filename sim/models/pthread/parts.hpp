// What the smaller parts of the thread library offer to each other.
#pragma once

#include "shmcheck/sim/load/imports.hpp"

namespace shmcheck::sim {

void add_barrier_imports(Imports& imports);
void add_c11_thread_imports(Imports& imports);
void add_key_imports(Imports& imports);
void add_once_imports(Imports& imports);
void add_rwlock_imports(Imports& imports);
void add_semaphore_imports(Imports& imports);
void add_spinlock_imports(Imports& imports);
void add_unwinding_imports(Imports& imports);

// Thread-specific data, as the POSIX functions.
int create_key(unsigned* key, const void* destructor);
int delete_key(unsigned key);
void* get_specific(unsigned key);
int set_specific(unsigned key, void* value);

/// Called by a thread that is ending.
void run_key_destructors();

/// The calling thread is being killed: if it waits for a shared read-write lock, it leaves its count there.
void abandon_rwlock_request();

/// As `pthread_once`.
void run_once(std::uint32_t* flag, const void* routine, std::string_view operation);

}  // namespace shmcheck::sim
