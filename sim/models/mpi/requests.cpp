// The calls that complete or free the requests of messages and of one-sided operations.
#include "shmcheck/sim/models/mpi/accesses.hpp"
#include "shmcheck/sim/models/mpi/messages.hpp"

namespace shmcheck::sim::mpi {
namespace {

/// Argument number `Statuses` points to one status, or with `Each` to one per request.
template <std::size_t Statuses, bool Each>
void before_completing_some(int count, const MPI_Request* requests) {
  describe_call("({} request{})", count, count == 1 ? "" : "s");
  Vector<MPI_Request>& handles = call().handles;
  for (int index = 0; index < count && requests != nullptr; ++index) {
    handles.push_back(peek(requests + index));
    const Request* request = lookup(own_rank().requests, handles.back());
    if (request != nullptr && request->receive) require_statuses(Statuses, Each ? count : 1);
  }
}

// There are no persistent requests, so those that are complete have become null.
template <std::size_t Statuses, bool Each>
void after_completing_some(int, const MPI_Request* requests) {
  for (std::size_t index = 0; index < call().handles.size(); ++index) {
    if (requests[index] != MPI_REQUEST_NULL) continue;
    const auto done = own_rank().requests.extract(call().handles[index]);
    if (done.empty()) continue;
    const Request& request = done.mapped();
    if (request.receive) finish_receive(request.receive, statuses_at(Statuses) + (Each ? index : 0), true);
    if (request.transfer) complete_at_origin(*request.transfer);
  }
}

template <std::size_t Status>
void before_completing_one(const MPI_Request* request) {
  before_completing_some<Status, false>(1, request);
}

template <std::size_t Status>
void after_completing_one(const MPI_Request* request) {
  after_completing_some<Status, false>(1, request);
}

void before_request_free(const MPI_Request* handle) {
  keep_handle(handle);
  const Request* request = lookup(own_rank().requests, call().handles[0]);
  if (request != nullptr && request->transfer && request->transfer->epoch)
    end_with_misuse("is not allowed for a one-sided operation",
                    text("the request is of the {}", request->transfer->name), request->transfer->step);
}

// The program may learn by any means that the message is complete, so its buffer cannot be checked.
void after_request_free() {
  const auto freed = own_rank().requests.extract(call().handles[0]);
  if (freed.empty() || !freed.mapped().transfer) return;
  assume("The buffer of a message whose request has been freed is not checked for races with it.");
  cancel(*freed.mapped().transfer);
}

}  // namespace

void add_request_calls(Handlers& handlers) {
  handlers.add<before_completing_one<1>, after_completing_one<1>>({"MPI_Wait"});
  handlers.add<before_completing_one<2>, after_completing_one<2>>({"MPI_Test"});
  handlers.add<before_completing_some<2, true>, after_completing_some<2, true>>({"MPI_Waitall"});
  handlers.add<before_completing_some<3, true>, after_completing_some<3, true>>({"MPI_Testall"});
  handlers.add<before_completing_some<3, false>, after_completing_some<3, false>>({"MPI_Waitany"});
  handlers.add<before_completing_some<4, false>, after_completing_some<4, false>>({"MPI_Testany"});
  handlers.add<before_request_free, after_request_free>({"MPI_Request_free"});
}

}  // namespace shmcheck::sim::mpi
