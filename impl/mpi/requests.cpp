// Waiting for requests and testing them.
#include <algorithm>

#include "shmcheck/impl/mpi/objects.hpp"
#include "shmcheck/impl/mpi/request.hpp"

namespace shmcheck::mpi {
namespace {

constinit Table<std::unique_ptr<Request>> requests(7, 0, MPI_ERR_REQUEST, "the handle is that of no request");

enum class Patience : std::uint8_t { Wait, Test };

bool await(Patience patience, std::span<const int> needed, Endpoint::Condition condition) {
  if (patience == Patience::Test) return checked(endpoint->test("test", needed, condition));
  check(endpoint->wait("wait", needed, condition));
  return true;
}

void finish_into(Request& request, MPI_Status* status) {
  MPI_Status outcome = empty_status;
  try {
    request.finish(outcome);
  } catch (const Failure&) {
    store_status(outcome, status);
    throw;
  }
  store_status(outcome, status);
}

std::unique_ptr<Request> take(MPI_Request& handle) {
  std::unique_ptr<Request> request = std::move(requests[handle]);
  requests.remove(handle);
  return request;
}

/// Checks the handles. Returns the owner of the first request, or null if all handles are.
int owner_of(std::span<const MPI_Request> handles) {
  int owner = 0;
  for (const MPI_Request handle : handles) {
    if (handle == MPI_REQUEST_NULL) continue;
    const int own = requests[handle]->owner();
    if (owner == 0) owner = own;
  }
  return owner;
}

int complete_any(const char* name, Patience patience, int count, MPI_Request array[], int* index, int* flag,
                 MPI_Status* status) {
  int owner = 0;
  return call(name, owner, [&] {
    const std::span<MPI_Request> handles = array_of(array, count);
    pointee(index);
    pointee(flag);
    pointee(status);
    owner = owner_of(handles);
    // A target may test null requests just to serve its origins.
    if (owner == 0) check(endpoint->progress());
    const auto first_complete = [&] {
      return std::find_if(handles.begin(), handles.end(), [](MPI_Request handle) {
        return handle != MPI_REQUEST_NULL && requests[handle]->is_complete();
      });
    };
    std::vector<int> several;
    for (const MPI_Request handle : count > 1 ? handles : handles.first(0)) {
      if (handle != MPI_REQUEST_NULL)
        several.insert(several.end(), requests[handle]->needed().begin(), requests[handle]->needed().end());
    }
    *flag = owner == 0 || await(patience, count > 1 ? several : requests[handles[0]]->needed(),
                                [&] { return first_complete() != handles.end(); });
    *index = MPI_UNDEFINED;
    if (owner == 0) return store_status(empty_status, status);
    if (*flag == 0) return;
    *index = static_cast<int>(first_complete() - handles.begin());
    const std::unique_ptr<Request> request = take(handles[*index]);
    owner = request->owner();
    finish_into(*request, status);
  });
}

int complete_all(const char* name, Patience patience, int count, MPI_Request array[], int* flag,
                 MPI_Status* statuses) {
  int owner = 0;
  return call(name, owner, [&] {
    const std::span<MPI_Request> handles = array_of(array, count);
    pointee(flag) = 0;
    array_of(statuses, count);
    owner = owner_of(handles);
    if (owner == 0) check(endpoint->progress());
    for (const MPI_Request handle : handles) {
      if (handle == MPI_REQUEST_NULL) continue;
      const Request& request = *requests[handle];
      if (!request.is_complete() && !await(patience, request.needed(), [&] { return request.is_complete(); }))
        return;
    }
    *flag = 1;
    std::optional<Failure> first_failure;
    for (int index = 0; index < count; ++index) {
      MPI_Status status = empty_status;
      try {
        if (handles[index] != MPI_REQUEST_NULL) take(handles[index])->finish(status);
      } catch (const Failure& failure) {
        status.MPI_ERROR = failure.error_class;
        if (!first_failure) first_failure = failure;
      }
      if (statuses != MPI_STATUSES_IGNORE) statuses[index] = status;
    }
    if (first_failure) fail(MPI_ERR_IN_STATUS, first_failure->cause.view());
  });
}

}  // namespace

void issue_request(MPI_Request* handle, Callback<std::unique_ptr<Request>()> begin) {
  MPI_Request& result = pointee(handle);
  MPI_Request made = requests.add(nullptr);
  try {
    requests[made] = begin();
  } catch (...) {
    requests.remove(made);
    throw;
  }
  result = made;
}

void wait_for(Request& request, MPI_Status* status) {
  await(Patience::Wait, request.needed(), [&] { return request.is_complete(); });
  finish_into(request, status);
}

void store_status(const MPI_Status& status, MPI_Status* into) {
  if (into == MPI_STATUS_IGNORE) return;
  into->MPI_SOURCE = status.MPI_SOURCE;
  into->MPI_TAG = status.MPI_TAG;
  into->private_bytes = status.private_bytes;
  into->MPIX_SEQUENCE = status.MPIX_SEQUENCE;
}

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

SHMCHECK_MPI_CALL(Waitall)
int PMPI_Waitall(int count, MPI_Request array[], MPI_Status* statuses) {
  int flag = 0;
  return complete_all(__func__, Patience::Wait, count, array, &flag, statuses);
}

SHMCHECK_MPI_CALL(Testall)
int PMPI_Testall(int count, MPI_Request array[], int* flag, MPI_Status* statuses) {
  return complete_all(__func__, Patience::Test, count, array, flag, statuses);
}

SHMCHECK_MPI_CALL(Request_free)
int PMPI_Request_free(MPI_Request* request) {
  return call(__func__, [&] {
    std::unique_ptr<Request> freed = take(pointee(request));
    Request& going_on = *freed;
    going_on.abandon(std::move(freed));
  });
}

}  // namespace shmcheck::mpi
