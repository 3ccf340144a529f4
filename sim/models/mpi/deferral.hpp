// A library may return from a lock or a start at once, and queue it with the operations that follow. The
// monitor does that in the library's place: it aims such a call at nobody, and makes the real one later.
//
// Only a rank that communicates in between can tell, so only a call after which one has is ever deferred.
#pragma once

#include "shmcheck/sim/models/mpi/call.hpp"

namespace shmcheck::sim::mpi {

/// Called before each monitored call, which may have to make the deferred ones first. `has_acted` says
/// whether the thread has touched shared state outside MPI since its last call.
void reconsider_deferred(Role role, bool has_acted);

/// Chooses whether to defer the open call, a legal lock or start on these members of its window.
bool defer_opening(Deferrable kind, const Group& targets, bool may_be_deferred);
/// Defers the open call, an operation, if the call that opened its epoch is deferred.
bool defer_operation(std::uint32_t target);

// What the monitor notes once the library has made a deferred call, which is the open one meanwhile.
void take_lock(int kind, int rank);
void see_posts();

}  // namespace shmcheck::sim::mpi
