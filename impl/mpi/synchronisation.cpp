// The calls that open and close epochs.
#include "shmcheck/impl/mpi/objects.hpp"
#include "shmcheck/impl/mpi/tool.hpp"

namespace shmcheck::mpi {
namespace {

int synchronise(const char* name, MPI_Win win, const auto& step) {
  return call(name, win, [&] { check_window(step(*windows[win].window)); });
}

/// A call aimed at `MPI_PROC_NULL` does nothing.
int synchronise(const char* name, MPI_Win win, int rank, const auto& step) {
  return synchronise(name, win,
                     [&](Window& window) { return rank == MPI_PROC_NULL ? Result<void>() : step(window); });
}

void allow_assertions(int given, int allowed) {
  require((given & ~allowed) == 0, MPI_ERR_ASSERT, "the call takes no such assertion");
}

std::vector<int> members_of(MPI_Group group, const Window& window) {
  return positions_of(group_of(group), window.team().ranks());
}

}  // namespace

SHMCHECK_MPI_CALL(Win_fence)
int PMPI_Win_fence(int assertions, MPI_Win win) {
  return synchronise(__func__, win, [&](Window& window) {
    allow_assertions(assertions, MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED);
    return window.fence({.ends_nothing = (assertions & MPI_MODE_NOPRECEDE) != 0,
                         .starts_nothing = (assertions & MPI_MODE_NOSUCCEED) != 0});
  });
}

SHMCHECK_MPI_CALL(Win_post)
int PMPI_Win_post(MPI_Group group, int assertions, MPI_Win win) {
  return synchronise(__func__, win, [&](Window& window) {
    allow_assertions(assertions, MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT);
    return window.post(members_of(group, window));
  });
}

SHMCHECK_MPI_CALL(Win_start)
int PMPI_Win_start(MPI_Group group, int assertions, MPI_Win win) {
  return synchronise(__func__, win, [&](Window& window) {
    allow_assertions(assertions, MPI_MODE_NOCHECK);
    return window.start(members_of(group, window));
  });
}

SHMCHECK_MPI_CALL(Win_complete)
int PMPI_Win_complete(MPI_Win win) {
  return synchronise(__func__, win, [](Window& window) { return window.complete(); });
}

SHMCHECK_MPI_CALL(Win_wait)
int PMPI_Win_wait(MPI_Win win) {
  return synchronise(__func__, win, [](Window& window) { return window.wait(); });
}

SHMCHECK_MPI_CALL(Win_test)
int PMPI_Win_test(MPI_Win win, int* flag) {
  return synchronise(__func__, win, [&](Window& window) -> Result<void> {
    int& is_over = pointee(flag);
    if (window.is_exposed() && tool_says(MPIX_SAYS_NOT_YET)) {
      is_over = 0;
      return endpoint->progress();
    }
    const Result<bool> tested = window.test();
    if (!tested) return tested.error();
    is_over = *tested;
    return {};
  });
}

SHMCHECK_MPI_CALL(Win_lock)
int PMPI_Win_lock(int kind, int rank, int assertions, MPI_Win win) {
  return synchronise(__func__, win, rank, [&](Window& window) {
    require(kind == MPI_LOCK_EXCLUSIVE || kind == MPI_LOCK_SHARED, MPI_ERR_LOCKTYPE,
            "the lock is neither exclusive nor shared");
    allow_assertions(assertions, MPI_MODE_NOCHECK);
    return window.lock(kind == MPI_LOCK_EXCLUSIVE ? LockKind::Exclusive : LockKind::Shared, rank,
                       assertions != 0);
  });
}

SHMCHECK_MPI_CALL(Win_unlock)
int PMPI_Win_unlock(int rank, MPI_Win win) {
  return synchronise(__func__, win, rank, [&](Window& window) { return window.unlock(rank); });
}

SHMCHECK_MPI_CALL(Win_lock_all)
int PMPI_Win_lock_all(int assertions, MPI_Win win) {
  return synchronise(__func__, win, [&](Window& window) {
    allow_assertions(assertions, MPI_MODE_NOCHECK);
    return window.lock_all(assertions != 0);
  });
}

SHMCHECK_MPI_CALL(Win_unlock_all)
int PMPI_Win_unlock_all(MPI_Win win) {
  return synchronise(__func__, win, [](Window& window) { return window.unlock_all(); });
}

SHMCHECK_MPI_CALL(Win_flush)
[[gnu::flatten]] int PMPI_Win_flush(int rank, MPI_Win win) {
  return synchronise(__func__, win, rank, [&](Window& window) { return window.flush(rank); });
}

SHMCHECK_MPI_CALL(Win_flush_all)
int PMPI_Win_flush_all(MPI_Win win) {
  return synchronise(__func__, win, [](Window& window) { return window.flush_all(); });
}

SHMCHECK_MPI_CALL(Win_flush_local)
int PMPI_Win_flush_local(int rank, MPI_Win win) {
  return synchronise(__func__, win, rank, [&](Window& window) { return window.flush_local(rank); });
}

SHMCHECK_MPI_CALL(Win_flush_local_all)
int PMPI_Win_flush_local_all(MPI_Win win) {
  return synchronise(__func__, win, [](Window& window) { return window.flush_local_all(); });
}

SHMCHECK_MPI_CALL(Win_sync)
int PMPI_Win_sync(MPI_Win win) {
  return synchronise(__func__, win, [](Window& window) { return window.sync(); });
}

}  // namespace shmcheck::mpi
