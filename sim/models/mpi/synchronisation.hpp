// What the calls on a window have in common: its handle, its epochs, and who holds its parts.
#pragma once

#include "shmcheck/sim/models/mpi/call.hpp"

namespace shmcheck::sim::mpi {

/// Looks the handle up and makes it the open call's window. Null if the call is refused.
Window* find_window(MPI_Win handle);

/// These refuse the call, and return false, if the rank or an assertion does not exist.
bool check_target(const Window& window, int rank);
bool check_assertions(int assertions, int allowed);

/// Such as `NOSTORE | NOPUT`, or `0`.
std::string assertion_names(int assertions);

/// Whether the caller's epochs on the open call's window allow `epoch_call`. If not, refuses the call.
bool check_epochs(const model::rma::EpochCall& epoch_call);
/// Updates the epochs, once the call that `check_epochs` allowed has succeeded.
void apply_to_epochs();

/// For MPI_Win_free and MPI_Finalize: whether the caller's epochs are closed. If not, refuses the call.
bool check_closing(Window& window);

/// For the trace: the open call opens an epoch, or closes the one that `opening` opened.
void show_epoch(StepMark opening, std::string_view name);
void show_end_of_epoch(StepMark opening);

/// Records a lock or exposure of `target`'s part. Conflicting claims must have been released in `past`.
void add_claim(std::uint32_t target, Claim::Kind kind, bool is_unchecked, const Clock& past);
/// Ends the caller's claims on `target`'s part.
void release_claims(std::uint32_t target);

/// Completes the link's pending operations at their origin, the caller.
void complete_at_origin(Link& link);

}  // namespace shmcheck::sim::mpi
