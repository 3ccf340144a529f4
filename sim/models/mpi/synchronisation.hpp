// What the calls on a window have in common: its handle, its epochs, and who holds its parts.
#pragma once

#include "shmcheck/sim/models/mpi/call.hpp"

namespace shmcheck::sim::mpi {

/// Becomes the open call's window. Null if the call is refused.
Window* find_window(MPI_Win handle);

/// These refuse the call, and return false, if the rank or an assertion does not exist.
bool check_target(const Window& window, int rank);
bool check_assertions(int assertions, int allowed);

/// Such as `NOSTORE | NOPUT`, or `0`.
std::string assertion_names(int assertions);

/// Whether the caller's epochs on the open call's window allow it; if not, it is refused.
bool check_epochs(const model::rma::EpochCall& epoch_call);
/// The call that `check_epochs` allowed has succeeded.
void apply_to_epochs();

/// Whether the caller may be done with the window; if not, the call is refused.
bool check_closing(Window& window);

/// For the trace: the open call opens an epoch, or closes the one that `opening` opened.
void show_epoch(StepMark opening, std::string_view name);
void show_end_of_epoch(StepMark opening);

/// The caller holds a part of its window from now on, which nothing in `past` may leave in doubt.
void add_claim(std::uint32_t target, Claim::Kind kind, bool is_unchecked, const Clock& past);
/// Ends the caller's locks of the part, or its use of the part's exposure.
void release_claims(std::uint32_t target);

/// Completes the caller's operations on a link.
void complete_at_origin(Link& link);

}  // namespace shmcheck::sim::mpi
