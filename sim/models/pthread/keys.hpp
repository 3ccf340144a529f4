// Thread-specific data: `pthread_key_t` and `tss_t`.
#pragma once

#include "shmcheck/sim/load/imports.hpp"

namespace shmcheck::sim {

void add_key_imports(Imports& imports);

// As the POSIX functions.
int create_key(unsigned* key, const void* destructor);
int delete_key(unsigned key);
void* get_specific(unsigned key);
int set_specific(unsigned key, void* value);

/// The calling thread is ending.
void run_key_destructors();

}  // namespace shmcheck::sim
