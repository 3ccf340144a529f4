// `MPI_THREAD_MULTIPLE`: one lock for the whole library, which a thread gives up while it waits.
#include <sched.h>

#include <mutex>

#include "shmcheck/impl/mpi/call.hpp"

namespace shmcheck::mpi {

constinit bool needs_no_lock = false;

namespace {

constinit bool has_lock = false;
constinit std::mutex library_mutex;
/// Error handlers, attributes' functions and operators may call MPI.
constinit thread_local int lock_depth = 0;

void let_others_in() {
  library_mutex.unlock();
  sched_yield();
  library_mutex.lock();
}

}  // namespace

void admit_all_threads() {
  has_lock = true;
  MPIX_Lock_library();  // The caller's `LibraryLock` came too early to take it.
  endpoint->share_among_threads(let_others_in);
}

void LibraryLock::take(bool needs_start) {
  require(endpoint != nullptr || !needs_start, MPI_ERR_COMM,
          "it is called before MPI_Init or after MPI_Finalize");
  MPIX_Lock_library();
}

extern "C" [[gnu::noinline]] void MPIX_Lock_library() {
  if (has_lock && lock_depth++ == 0) library_mutex.lock();
}

extern "C" [[gnu::noinline]] void MPIX_Unlock_library() {
  if (has_lock && lock_depth > 0 && --lock_depth == 0) library_mutex.unlock();
}

}  // namespace shmcheck::mpi
