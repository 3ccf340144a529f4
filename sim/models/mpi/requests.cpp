// The calls that start, complete, cancel or free requests of any kind.
#include "shmcheck/sim/models/mpi/accesses.hpp"
#include "shmcheck/sim/models/mpi/liberties.hpp"
#include "shmcheck/sim/models/mpi/matching.hpp"
#include "shmcheck/sim/models/mpi/messages.hpp"
#include "shmcheck/sim/models/mpi/rounds.hpp"

namespace shmcheck::sim::mpi {
namespace {

/// The program knows that it is complete: it has been told so, has flushed it, or aimed it at nobody.
bool is_known_complete(const Request& request) {
  return request.may_be_cancelled || (!request.message && !request.receive && !request.round &&
                                      (!request.transfer || request.transfer->has_delivered));
}

/// `status` is needed only for a receive. Afterwards the request is known to be complete.
void finish(Request& request, const MPI_Status* status) {
  if (request.receive && request.may_be_cancelled && status->private_is_cancelled != 0) {
    withdraw(request.receive);
  } else if (request.receive) {
    finish_receive(request.receive, *status);
  }
  if (request.message) finish_send(request.message);
  if (request.round) {
    finish_collective(request);
    note_optional_wait({.round = request.round});
  }
  if (request.transfer) complete_at_origin(*request.transfer);
  request = {request.name, request.step};
}

/// Completes the request that was at `index` among the call's handles.
void complete(int index, const MPI_Status* status) {
  auto done = own_rank().requests.extract(call().handles[index]);
  if (!done.empty()) finish(done.mapped(), status);
}

enum class Wanted : std::uint8_t { All, Any };

/// Argument number `Statuses` points to room for one status, or with `Each` for one per request.
template <Wanted Completes, std::size_t Statuses, bool Each>
void before_completing(int count, const MPI_Request* requests) {
  describe_call("({} request{})", count, count == 1 ? "" : "s");
  const std::span<const MPI_Request> handles = peek_array(requests, count);
  call().handles.assign(handles.begin(), handles.end());
  int active = 0;
  int known = 0;
  for (const MPI_Request handle : handles) {
    const Request* request = lookup(own_rank().requests, handle);
    if (request == nullptr) continue;
    ++active;
    known += is_known_complete(*request) ? 1 : 0;
    if (request->receive) require_statuses(Statuses, Each ? count : 1);
  }
  call().is_sure = known != 0 && (Completes == Wanted::Any || known == active);
  if (active != 0 && (!call().name.starts_with("MPI_Wait") || (Completes == Wanted::Any && active > 1)))
    note_order_sensitive();
}

template <std::size_t Status>
void before_completing_one(const MPI_Request* request) {
  before_completing<Wanted::All, Status, false>(1, request);
}

void after_wait_one(const MPI_Request*, const MPI_Status* status) { complete(0, status); }

void after_test_one(const MPI_Request*, const int* flag, const MPI_Status* status) {
  if (*flag != 0) complete(0, status);
}

void after_waitall(int count, const MPI_Request*, const MPI_Status* statuses) {
  for (int index = 0; index < count; ++index) complete(index, statuses + index);
}

void after_testall(int count, const MPI_Request* requests, const int* flag, const MPI_Status* statuses) {
  if (*flag != 0) after_waitall(count, requests, statuses);
}

template <std::size_t Status>
void after_any(int, const MPI_Request*, const int* index) {
  if (*index != MPI_UNDEFINED) complete(*index, statuses_at(Status));
}

void after_some(int, const MPI_Request*, const int* done, const int* indices, const MPI_Status* statuses) {
  for (int each = 0; each < *done; ++each) complete(indices[each], statuses + each);
}

void before_get_status() {
  // The handle is passed by value, in the lower half of its word.
  before_completing<Wanted::All, 2, false>(1, reinterpret_cast<const MPI_Request*>(call().arguments));
}

void after_get_status(MPI_Request handle, const int* flag, const MPI_Status* status) {
  Request* request = lookup(own_rank().requests, handle);
  if (request != nullptr && *flag != 0) finish(*request, status);
}

void before_startall(int count, const MPI_Request* requests) {
  describe_call("({} request{})", count, count == 1 ? "" : "s");
  Call& open = call();
  for (const MPI_Request handle : peek_array(requests, count)) {
    const Plan* plan = lookup(own_rank().plans, handle);
    if (const Request* active = lookup(own_rank().requests, handle))
      return refuse("has a request that is active", text("it is of the {}", active->name), active->step);
    if (plan == nullptr) return refuse("has a request that is not persistent");
    open.is_committed = true;
    begin_message(*plan);
    own_rank().requests[handle] = begun_request();
    open.transfer = nullptr;
    open.message = nullptr;
    open.receive = nullptr;
  }
}

void before_start_one(const MPI_Request* request) { before_startall(1, request); }

void before_cancel(const MPI_Request* handle) {
  describe_call("()");
  Request* request = lookup(own_rank().requests, peek(handle));
  if (request == nullptr) return;
  if (request->message) unsupported("MPI_Cancel of a send");
  request->may_be_cancelled = request->receive != nullptr;
  note_cancellation();
}

void before_request_free(const MPI_Request* handle) {
  keep_handle(handle);
  const Request* request = lookup(own_rank().requests, call().handles[0]);
  if (request == nullptr || !(request->round || (request->transfer && request->transfer->epoch))) return;
  end_with_misuse(text("is not allowed for a {} operation", request->round ? "collective" : "one-sided"),
                  text("the request is of the {}", request->name), request->step);
}

// The program may learn by any means that the message is complete, so its buffer cannot be checked.
void after_request_free() {
  own_rank().plans.erase(call().handles[0]);
  const auto freed = own_rank().requests.extract(call().handles[0]);
  if (freed.empty() || !freed.mapped().transfer) return;
  assume("The buffer of a message whose request has been freed is not checked for races with it.");
  cancel(*freed.mapped().transfer);
  if (freed.mapped().receive) own_rank().abandoned.push_back(freed.mapped().receive);
}

}  // namespace

void add_request_calls(Handlers& handlers) {
  using enum Role;
  using enum Wanted;
  handlers.add<before_completing_one<1>, after_wait_one>(Communicates, {"MPI_Wait"});
  handlers.add<before_completing_one<2>, after_test_one>(Communicates, {"MPI_Test"});
  handlers.add<before_completing<All, 2, true>, after_waitall>(Communicates, {"MPI_Waitall"});
  handlers.add<before_completing<All, 3, true>, after_testall>(Communicates, {"MPI_Testall"});
  handlers.add<before_completing<Any, 3, false>, after_any<3>>(Communicates, {"MPI_Waitany"});
  handlers.add<before_completing<Any, 4, false>, after_any<4>>(Communicates, {"MPI_Testany"});
  handlers.add<before_completing<Any, 4, true>, after_some>(Communicates, {"MPI_Waitsome", "MPI_Testsome"});
  handlers.add<before_get_status, after_get_status>(Communicates, {"MPI_Request_get_status"});
  handlers.add<before_start_one, nothing>(Communicates, {"MPI_Start"});
  handlers.add<before_startall, nothing>(Communicates, {"MPI_Startall"});
  handlers.add<before_cancel, nothing>(Communicates, {"MPI_Cancel"});
  handlers.add<before_request_free, after_request_free>(Communicates, {"MPI_Request_free"});
}

}  // namespace shmcheck::sim::mpi
