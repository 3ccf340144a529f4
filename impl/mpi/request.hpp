// An operation that has begun, of whatever kind.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "shmcheck/impl/mpi/call.hpp"

namespace shmcheck::mpi {

inline constexpr MPI_Status empty_status{.MPI_SOURCE = MPI_ANY_SOURCE, .MPI_TAG = MPI_ANY_TAG};

/// This one is complete from the start.
class Request {
 public:
  /// Errors go to the handler of `owner`. It may never complete if one of the ranks `needed` is gone.
  explicit Request(int owner, std::span<const int> needed = {})
      : owner_(owner), needed_(needed.begin(), needed.end()) {}
  Request(const Request&) = delete;
  virtual ~Request() = default;

  [[nodiscard]] int owner() const { return owner_; }
  [[nodiscard]] std::span<const int> needed() const { return needed_; }

  /// Only reads.
  [[nodiscard]] virtual bool is_complete() const { return true; }
  /// Called when it is complete, perhaps more than once. Fails if the operation has.
  virtual void finish(MPI_Status& /*status*/) {}
  /// Keeps it going although nobody will ask about it.
  virtual void abandon(std::unique_ptr<Request> /*self*/) {}
  virtual void cancel() { fail(MPI_ERR_REQUEST, "a request of this kind cannot be cancelled"); }

  /// These two go around a wait or a test: they let a tool make it wait for peers that it need not wait for.
  void offer_to_wait();
  void end_wait();

 protected:
  [[nodiscard]] bool waits_for_peers() const { return waits_for_peers_; }
  [[nodiscard]] virtual bool may_wait_for_peers() const { return false; }
  virtual void begin_waiting_for_peers() {}

 private:
  int owner_;
  std::vector<int> needed_;
  bool waits_for_peers_ = false;
};

/// Sets the handle to a request that `begin` makes, and takes first all else that could fail.
void issue_request(MPI_Request* handle, Callback<std::unique_ptr<Request>()> begin);
/// Sets the handle to a persistent request, for which each start calls `begin`.
void issue_persistent_request(MPI_Request* handle, int owner,
                              std::function<std::unique_ptr<Request>()> begin);

void wait_for(Request& request, MPI_Status* status);

/// Keeps `MPI_ERROR`, as calls with one status must.
void store_status(const MPI_Status& status, MPI_Status* into);

}  // namespace shmcheck::mpi
