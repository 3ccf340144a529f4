// Starting requests, waiting for them and testing them.
#include <algorithm>

#include "shmcheck/impl/mpi/request.hpp"
#include "shmcheck/impl/mpi/table.hpp"
#include "shmcheck/impl/mpi/tool.hpp"

namespace shmcheck::mpi {
namespace {

struct RequestObject {
  /// Null while a persistent request is inactive.
  std::unique_ptr<Request> active;
  /// Empty unless it is persistent.
  std::function<std::unique_ptr<Request>()> begin;
  int owner = 0;
};

constinit Table<RequestObject> requests(7, 0, MPI_ERR_REQUEST, "the handle is that of no request");

using Handles = std::span<MPI_Request>;

enum class Patience : std::uint8_t { Wait, Test };

/// Null for a null or inactive request.
Request* active_of(MPI_Request handle) {
  return handle == MPI_REQUEST_NULL ? nullptr : requests[handle].active.get();
}

bool is_done(MPI_Request handle) { return active_of(handle) != nullptr && active_of(handle)->is_complete(); }

bool await(Patience patience, std::span<const int> needed, Endpoint::Condition condition) {
  if (patience == Patience::Test) return checked(endpoint->test("test", needed, condition));
  check(endpoint->wait("wait", needed, condition));
  return true;
}

bool await(Patience patience, Request& request) {
  request.offer_to_wait();
  if (!await(patience, request.needed(), [&] { return request.is_complete(); })) return false;
  request.end_wait();
  return true;
}

bool says_not_yet(Patience patience) { return patience == Patience::Test && tool_says(MPIX_SAYS_NOT_YET); }

/// Whether one of the requests, of which some are active, is complete. A test allocates nothing.
bool await_any(Patience patience, Handles handles) {
  if (handles.size() == 1) return await(patience, *active_of(handles[0])) && !says_not_yet(patience);
  std::vector<int> needed;
  for (const MPI_Request handle : handles) {
    Request* request = active_of(handle);
    if (request == nullptr) continue;
    request->offer_to_wait();
    if (patience == Patience::Test && !endpoint->misses_one_of(request->needed())) continue;
    for (const int rank : request->needed()) {
      if (std::ranges::count(needed, rank) == 0) needed.push_back(rank);
    }
  }
  if (!await(patience, needed, [&] { return std::ranges::any_of(handles, is_done); }) ||
      says_not_yet(patience))
    return false;
  // The tool chooses among all requests that could be complete by now.
  if (has_tool() && std::ranges::any_of(handles, [](MPI_Request each) {
        return active_of(each) != nullptr && !is_done(each);
      }))
    check(endpoint->drain());
  return true;
}

bool has_active(Handles handles) {
  return std::ranges::any_of(handles, [](MPI_Request handle) { return active_of(handle) != nullptr; });
}

/// Checks the handles. Returns the owner of the first active request, or null if there is none. In that case
/// it makes progress, since a target may test null requests just to serve its origins.
int owner_of(Handles handles) {
  const Request* first = nullptr;
  for (const MPI_Request handle : handles) {
    const Request* request = active_of(handle);
    if (first == nullptr) first = request;
  }
  if (first == nullptr) check(endpoint->progress());
  return first != nullptr ? first->owner() : 0;
}

/// Leaves a persistent request inactive, and frees any other.
std::unique_ptr<Request> take(MPI_Request& handle) {
  std::unique_ptr<Request> request = std::move(requests[handle].active);
  if (!requests[handle].begin) requests.remove(handle);
  return request;
}

void finish_into(Request& request, MPI_Status* status) {
  request.end_wait();
  MPI_Status outcome = empty_status;
  try {
    request.finish(outcome);
  } catch (const Failure&) {
    store_status(outcome, status);
    throw;
  }
  store_status(outcome, status);
}

/// Finishes several requests, whose errors go into their statuses.
class Statuses {
 public:
  explicit Statuses(MPI_Status* statuses) : statuses_(statuses) {}

  void add(MPI_Request& handle) {
    MPI_Status status = empty_status;
    try {
      if (active_of(handle) != nullptr) finish_into(*take(handle), &status);
    } catch (const Failure& failure) {
      status.MPI_ERROR = failure.error_class;
      if (!first_failure_) first_failure_ = failure;
    }
    if (statuses_ != MPI_STATUSES_IGNORE) *statuses_++ = status;
  }

  void report_failure() const {
    if (first_failure_) fail(MPI_ERR_IN_STATUS, first_failure_->cause.view());
  }

 private:
  MPI_Status* statuses_;
  std::optional<Failure> first_failure_;
};

int complete_any(const char* name, Patience patience, int count, MPI_Request array[], int* index, int* flag,
                 MPI_Status* status) {
  int owner = 0;
  return call(name, owner, [&] {
    const Handles handles = array_of(array, count);
    pointee(index);
    pointee(flag);
    pointee(status);
    owner = owner_of(handles);
    *index = MPI_UNDEFINED;
    *flag = !has_active(handles);
    if (*flag != 0) return store_status(empty_status, status);
    if (!await_any(patience, handles)) return;
    auto done = std::ranges::find_if(handles, is_done);
    const int later =
        has_tool() ? choose(MPIX_WHICH_REQUEST, static_cast<int>(std::ranges::count_if(handles, is_done)))
                   : 0;
    for (int step = 0; step < later; ++step) done = std::find_if(done + 1, handles.end(), is_done);
    *flag = 1;
    *index = static_cast<int>(done - handles.begin());
    const std::unique_ptr<Request> request = take(*done);
    owner = request->owner();
    finish_into(*request, status);
  });
}

int complete_some(const char* name, Patience patience, int count, MPI_Request array[], int* done,
                  int indices[], MPI_Status* statuses) {
  int owner = 0;
  return call(name, owner, [&] {
    const Handles handles = array_of(array, count);
    pointee(done);
    array_of(indices, count);
    Statuses results(array_of(statuses, count).data());
    owner = owner_of(handles);
    *done = has_active(handles) ? 0 : MPI_UNDEFINED;
    if (*done != 0 || !await_any(patience, handles)) return;
    for (int index = 0; index < count; ++index) {
      if (!is_done(handles[index])) continue;
      const auto has_another = [&] {
        return *done != 0 || std::ranges::any_of(handles.subspan(index + 1), is_done);
      };
      if (has_tool() && has_another() && tool_says(MPIX_LEAVES_OUT_REQUEST)) continue;
      indices[(*done)++] = index;
      results.add(handles[index]);
    }
    results.report_failure();
  });
}

int complete_all(const char* name, Patience patience, int count, MPI_Request array[], int* flag,
                 MPI_Status* statuses) {
  int owner = 0;
  return call(name, owner, [&] {
    const Handles handles = array_of(array, count);
    pointee(flag) = 0;
    Statuses results(array_of(statuses, count).data());
    owner = owner_of(handles);
    for (const MPI_Request handle : handles) {
      Request* request = active_of(handle);
      if (request == nullptr) continue;
      request->offer_to_wait();
      if (!request->is_complete() &&
          !await(patience, request->needed(), [&] { return request->is_complete(); }))
        return;
      request->end_wait();
    }
    if (has_active(handles) && says_not_yet(patience)) return check(endpoint->progress());
    *flag = 1;
    for (MPI_Request& handle : handles) results.add(handle);
    results.report_failure();
  });
}

int start_all(const char* name, int count, MPI_Request array[]) {
  int owner = 0;
  return call(name, owner, [&] {
    for (const MPI_Request handle : array_of(array, count)) {
      RequestObject& object = requests[handle];
      owner = object.owner;
      require(object.begin && !object.active, MPI_ERR_REQUEST, "the request is active, or is not persistent");
      object.active = object.begin();
    }
  });
}

}  // namespace

void Request::offer_to_wait() {
  if (!has_tool() || waits_for_peers_ || !may_wait_for_peers() || !tool_says(MPIX_WAITS_FOR_PEERS)) return;
  waits_for_peers_ = true;
  begin_waiting_for_peers();
}

void Request::end_wait() {
  if (std::exchange(waits_for_peers_, false)) MPIX_tool.end_wait();
}

void issue_request(MPI_Request* handle, Callback<std::unique_ptr<Request>()> begin) {
  MPI_Request& result = pointee(handle);
  MPI_Request made = requests.add({});
  try {
    requests[made].active = begin();
  } catch (...) {
    requests.remove(made);
    throw;
  }
  result = made;
}

void issue_persistent_request(MPI_Request* handle, int owner,
                              std::function<std::unique_ptr<Request>()> begin) {
  MPI_Request& result = pointee(handle);
  result = requests.add({nullptr, std::move(begin), owner});
}

void wait_for(Request& request, MPI_Status* status) {
  await(Patience::Wait, request);
  finish_into(request, status);
}

void store_status(const MPI_Status& status, MPI_Status* into) {
  if (into == MPI_STATUS_IGNORE) return;
  into->MPI_SOURCE = status.MPI_SOURCE;
  into->MPI_TAG = status.MPI_TAG;
  into->private_is_cancelled = status.private_is_cancelled;
  into->private_bytes = status.private_bytes;
  into->MPIX_SEQUENCE = status.MPIX_SEQUENCE;
}

SHMCHECK_MPI_CALL(Start)
int PMPI_Start(MPI_Request* request) { return start_all(__func__, 1, request); }

SHMCHECK_MPI_CALL(Startall)
int PMPI_Startall(int count, MPI_Request array[]) { return start_all(__func__, count, array); }

SHMCHECK_MPI_CALL(Wait)
int PMPI_Wait(MPI_Request* request, MPI_Status* status) {
  int index = 0;
  int flag = 0;
  return complete_any(__func__, Patience::Wait, 1, request, &index, &flag, status);
}

SHMCHECK_MPI_CALL(Test)
int PMPI_Test(MPI_Request* request, int* flag, MPI_Status* status) {
  int index = 0;
  return complete_any(__func__, Patience::Test, 1, request, &index, flag, status);
}

SHMCHECK_MPI_CALL(Waitany)
int PMPI_Waitany(int count, MPI_Request array[], int* index, MPI_Status* status) {
  int flag = 0;
  return complete_any(__func__, Patience::Wait, count, array, index, &flag, status);
}

SHMCHECK_MPI_CALL(Testany)
int PMPI_Testany(int count, MPI_Request array[], int* index, int* flag, MPI_Status* status) {
  return complete_any(__func__, Patience::Test, count, array, index, flag, status);
}

SHMCHECK_MPI_CALL(Waitsome)
int PMPI_Waitsome(int count, MPI_Request array[], int* done, int indices[], MPI_Status* statuses) {
  return complete_some(__func__, Patience::Wait, count, array, done, indices, statuses);
}

SHMCHECK_MPI_CALL(Testsome)
int PMPI_Testsome(int count, MPI_Request array[], int* done, int indices[], MPI_Status* statuses) {
  return complete_some(__func__, Patience::Test, count, array, done, indices, statuses);
}

SHMCHECK_MPI_CALL(Waitall)
int PMPI_Waitall(int count, MPI_Request array[], MPI_Status* statuses) {
  int flag = 0;
  return complete_all(__func__, Patience::Wait, count, array, &flag, statuses);
}

SHMCHECK_MPI_CALL(Testall)
int PMPI_Testall(int count, MPI_Request array[], int* flag, MPI_Status* statuses) {
  return complete_all(__func__, Patience::Test, count, array, flag, statuses);
}

SHMCHECK_MPI_CALL(Request_get_status)
int PMPI_Request_get_status(MPI_Request request, int* flag, MPI_Status* status) {
  int owner = 0;
  return call(__func__, owner, [&] {
    pointee(status);
    pointee(flag);
    owner = owner_of({&request, 1});
    Request* active = active_of(request);
    *flag = active == nullptr || await_any(Patience::Test, {&request, 1});
    if (*flag != 0) active == nullptr ? store_status(empty_status, status) : finish_into(*active, status);
  });
}

SHMCHECK_MPI_CALL(Cancel)
int PMPI_Cancel(MPI_Request* request) {
  int owner = 0;
  return call(__func__, owner, [&] {
    Request* active = requests[pointee(request)].active.get();
    require(active != nullptr, MPI_ERR_REQUEST, "the request is not active");
    owner = active->owner();
    active->cancel();
  });
}

SHMCHECK_MPI_CALL(Test_cancelled)
int PMPI_Test_cancelled(const MPI_Status* status, int* flag) {
  return call(__func__, [&] {
    require(status != MPI_STATUS_IGNORE, MPI_ERR_ARG, "the status is MPI_STATUS_IGNORE");
    pointee(flag) = pointee(status).private_is_cancelled;
  });
}

SHMCHECK_MPI_CALL(Request_free)
int PMPI_Request_free(MPI_Request* request) {
  return call(__func__, [&] {
    std::unique_ptr<Request> freed = std::move(requests[pointee(request)].active);
    requests.remove(*request);
    if (Request* going_on = freed.get()) going_on->abandon(std::move(freed));
  });
}

}  // namespace shmcheck::mpi
