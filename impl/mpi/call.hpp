// What every MPI function is made of. Within this folder a failure is an exception; none leaves it.
#pragma once

#include <mpi.h>

#include <span>
#include <string_view>
#include <utility>

#include "shmcheck/impl/base/callback.hpp"
#include "shmcheck/impl/base/result.hpp"
#include "shmcheck/impl/window/endpoint.hpp"

/// Goes before the definition of `PMPI_name`, and makes `MPI_name` its weak alias.
/// The quickest calls are also flattened, since most of their time would go to the layers around them.
#define SHMCHECK_MPI_CALL(name)                                                            \
  extern "C" decltype(PMPI_##name) MPI_##name __attribute__((weak, alias("PMPI_" #name))); \
  extern "C"

namespace shmcheck::mpi {

struct Failure {
  int error_class;
  FixedString<639> cause;
};

[[noreturn, gnu::noinline]] void fail(int error_class, std::string_view cause);
/// For a peer's death or a failed system call.
[[noreturn, gnu::noinline]] void fail(const Error& error);

inline void require(bool holds, int error_class, const char* cause) {
  if (!holds) fail(error_class, cause);
}

inline void check(const Result<void>& result) {
  if (!result) fail(result.error());
}

template <class T>
T checked(Result<T> result) {
  if (!result) fail(result.error());
  return std::move(*result);
}

/// What an argument points to. Calls take all of these before they change anything.
template <class T>
T& pointee(T* argument) {
  require(argument != nullptr, MPI_ERR_ARG, "an argument is a null pointer");
  return *argument;
}

template <class T>
std::span<T> array_of(T* items, int count) {
  require(count >= 0, MPI_ERR_COUNT, "a count is negative");
  require(items != nullptr || count == 0, MPI_ERR_ARG, "an array is a null pointer");
  return {items, static_cast<std::size_t>(count)};
}

/// Copies as much as fits in `room` with a final zero, and returns its length.
int copy_text(std::string_view text, char* into, std::size_t room);

/// Null unless it is between `MPI_Init` and `MPI_Finalize`.
extern Endpoint* endpoint;

/// It is between the two, and the thread level is below `MPI_THREAD_MULTIPLE`.
extern bool needs_no_lock;

/// From now on every call takes the library's lock.
void admit_all_threads();

/// Holds the library's lock, if there is one. A thread may have several.
class LibraryLock {
 public:
  /// With `needs_start` it fails unless it is between `MPI_Init` and `MPI_Finalize`.
  explicit LibraryLock(bool needs_start = false) {
    if (!needs_no_lock) [[unlikely]]
      take(needs_start);
  }
  LibraryLock(const LibraryLock&) = delete;
  // If the call has started or ended MPI at a lower level, there is no lock to give back.
  ~LibraryLock() {
    if (!needs_no_lock) [[unlikely]]
      MPIX_Unlock_library();
  }

 private:
  [[gnu::noinline, gnu::cold]] static void take(bool needs_start);
};

/// Gives the failure that has just been caught to the error handler, and returns its code.
int raise_caught(const char* name, int owner);

/// Runs the body of the function `name`, which is its `__func__`. A failure goes to the error handler of
/// `owner`, a communicator or a window. The body may change `owner`.
template <bool NeedsStart = true>
int call(const char* name, const int& owner, const auto& body) {
  try {
    const LibraryLock lock(NeedsStart);
    body();
    return MPI_SUCCESS;
  } catch (...) {
    return raise_caught(name, owner);
  }
}

/// The same, for a function that is also legal before `MPI_Init` and after `MPI_Finalize`.
int call_at_any_time(const char* name, const int& owner, const auto& body) {
  return call<false>(name, owner, body);
}

int call(const char* name, const auto& body) { return call(name, MPI_COMM_NULL, body); }

}  // namespace shmcheck::mpi
