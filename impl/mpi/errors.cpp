// From a failure to an error handler and a code. A code is its own class.
#include <pmi.h>

#include <array>
#include <cerrno>
#include <new>

#include "shmcheck/impl/mpi/objects.hpp"

namespace shmcheck::mpi {
namespace {

/// In the order of their numbers.
constexpr std::array<const char*, MPI_ERR_LASTCODE + 1> class_names{
    "MPI_SUCCESS",          "MPI_ERR_BUFFER",
    "MPI_ERR_COUNT",        "MPI_ERR_TYPE",
    "MPI_ERR_TAG",          "MPI_ERR_COMM",
    "MPI_ERR_RANK",         "MPI_ERR_REQUEST",
    "MPI_ERR_ROOT",         "MPI_ERR_GROUP",
    "MPI_ERR_OP",           "MPI_ERR_TOPOLOGY",
    "MPI_ERR_DIMS",         "MPI_ERR_ARG",
    "MPI_ERR_UNKNOWN",      "MPI_ERR_TRUNCATE",
    "MPI_ERR_OTHER",        "MPI_ERR_INTERN",
    "MPI_ERR_IN_STATUS",    "MPI_ERR_PENDING",
    "MPI_ERR_KEYVAL",       "MPI_ERR_NO_MEM",
    "MPI_ERR_BASE",         "MPI_ERR_INFO_KEY",
    "MPI_ERR_INFO_VALUE",   "MPI_ERR_INFO_NOKEY",
    "MPI_ERR_INFO",         "MPI_ERR_WIN",
    "MPI_ERR_SIZE",         "MPI_ERR_DISP",
    "MPI_ERR_LOCKTYPE",     "MPI_ERR_ASSERT",
    "MPI_ERR_RMA_CONFLICT", "MPI_ERR_RMA_SYNC",
    "MPI_ERR_RMA_RANGE",    "MPI_ERR_RMA_ATTACH",
    "MPI_ERR_RMA_SHARED",   "MPI_ERR_RMA_FLAVOR",
    "MPI_ERR_PROC_ABORTED", "MPI_ERR_VALUE_TOO_LARGE",
    "MPI_ERR_ERRHANDLER",   "MPI_ERR_UNSUPPORTED_OPERATION",
    "MPI_ERR_LASTCODE"};

struct Handler {
  /// Handles of both kinds are `int`, so their handlers have one type.
  MPI_Comm_errhandler_function* function;
  bool is_for_windows;
};

/// None is ever removed, since any number of objects and handles may refer to one.
constinit Table<Handler> handlers(5, 3, MPI_ERR_ERRHANDLER, "the handle is that of no error handler");

/// What `MPI_Error_string` says about the class of the latest error.
constinit int latest_class = MPI_SUCCESS;
constinit FixedString<MPI_MAX_ERROR_STRING - 1> latest_text;

bool is_class(int code) { return code >= MPI_SUCCESS && code <= MPI_ERR_LASTCODE; }

/// An error without a valid object goes to the handler of `MPI_COMM_SELF`. Before MPI 4 it went to that of
/// `MPI_COMM_WORLD`, as it still does if the first has not been set.
MPI_Errhandler handler_of(int& owner) {
  if (const WindowObject* window = windows.find(owner)) return window->handler;
  if (communicators.find(owner) == nullptr) {
    const Communicator* self = communicators.find(MPI_COMM_SELF);
    owner = self != nullptr && self->handler != MPI_ERRHANDLER_NULL ? MPI_COMM_SELF : MPI_COMM_WORLD;
  }
  const Communicator* communicator = communicators.find(owner);
  return communicator != nullptr ? communicator->handler : MPI_ERRHANDLER_NULL;
}

void abort_job(int code, const char* message) {
  // After a shortage or a death the rank removes the names that it has made. After a mistake of the
  // program's it leaves that to the launcher, or else its peers would fail too, and hide the cause.
  const bool is_outside_cause =
      latest_class == MPI_ERR_NO_MEM || latest_class == MPI_ERR_OTHER || latest_class == MPI_ERR_PROC_ABORTED;
  if (is_outside_cause && endpoint != nullptr) endpoint->give_up(make_error("abort", "job", ECANCELED));
  PMI_Abort(code, message);
}

[[gnu::noinline]] int raise(const char* name, int owner, int code, std::string_view cause) {
  const LibraryLock lock;
  latest_class = code;
  // The name begins with the P of the profiling interface.
  latest_text = decltype(latest_text)::of(name + 1, ": ", cause, " (",
                                          class_names[is_class(code) ? code : MPI_ERR_UNKNOWN], ")");
  const MPI_Errhandler handler = handler_of(owner);
  if (const Handler* own = handlers.find(handler)) {
    int argument = code;
    own->function(&owner, &argument);
  } else if (handler != MPI_ERRORS_RETURN) {
    FixedString<MPI_MAX_ERROR_STRING + 31> line;
    if (endpoint != nullptr) line = decltype(line)::of("rank ", endpoint->session().rank(), ": ");
    line.append(latest_text);
    abort_job(code, line.c_str());
  }
  return code;
}

void set_handler(MPI_Errhandler& slot, MPI_Errhandler handler, bool is_window) {
  require(handlers.is_predefined(handler) || handlers[handler].is_for_windows == is_window,
          MPI_ERR_ERRHANDLER, "the error handler is for another kind of object");
  slot = handler;
}

MPI_Errhandler shown(MPI_Errhandler handler) {
  return handler == MPI_ERRHANDLER_NULL ? MPI_ERRORS_ARE_FATAL : handler;
}

int create_handler(const char* name, const Handler& handler, MPI_Errhandler* made) {
  return call(name, [&] {
    MPI_Errhandler& handle = pointee(made);
    require(handler.function != nullptr, MPI_ERR_ARG, "the function is a null pointer");
    handle = handlers.add(handler);
  });
}

}  // namespace

void fail(int error_class, std::string_view cause) {
  throw Failure{error_class, FixedString<639>::of(cause)};
}

void fail(const Error& error) {
  const bool is_gone = error.rank && (error.code == ESRCH || error.code == ECANCELED || error.code == EPIPE);
  const bool is_shortage = error.code == ENOMEM || error.code == ENOSPC;
  // The ranks are in different collective calls.
  const bool is_mismatch = error.rank && error.code == EBADE;
  throw Failure{is_gone       ? MPI_ERR_PROC_ABORTED
                : is_shortage ? MPI_ERR_NO_MEM
                : is_mismatch ? MPI_ERR_ARG
                              : MPI_ERR_OTHER,
                error.message()};
}

void fail_in_window(const Error& error) {
  constexpr std::array<std::pair<int, int>, 10> classes{{{EPERM, MPI_ERR_RMA_SYNC},
                                                         {ERANGE, MPI_ERR_RMA_RANGE},
                                                         {ENXIO, MPI_ERR_RANK},
                                                         {EDOM, MPI_ERR_OP},
                                                         {EILSEQ, MPI_ERR_TYPE},
                                                         {EMSGSIZE, MPI_ERR_TRUNCATE},
                                                         {EOVERFLOW, MPI_ERR_COUNT},
                                                         {ENOTSUP, MPI_ERR_RMA_FLAVOR},
                                                         {EADDRINUSE, MPI_ERR_RMA_ATTACH},
                                                         {EFAULT, MPI_ERR_BASE}}};
  for (const auto& [code, error_class] : classes) {
    // A failed system call has no detail.
    if (error.code != code || error.detail.view().empty()) continue;
    fail(error_class,
         error.rank ? FixedString<191>::of(error.object, ": ", error.detail).view() : error.detail.view());
  }
  fail(error);
}

int copy_text(std::string_view text, char* into, std::size_t room) {
  const std::size_t length = text.copy(&pointee(into), room - 1);
  into[length] = '\0';
  return static_cast<int>(length);
}

// What the program's own functions throw passes through.
int raise_caught(const char* name, int owner) {
  try {
    throw;
  } catch (const Failure& failure) {
    return raise(name, owner, failure.error_class, failure.cause.view());
  } catch (const std::bad_alloc&) {
    return raise(name, owner, MPI_ERR_NO_MEM, "memory has run out");
  }
}

SHMCHECK_MPI_CALL(Abort)
int PMPI_Abort(MPI_Comm /*comm*/, int code) {
  abort_job(code, FixedString<63>::of("MPI_Abort was called with the code ", code).c_str());
  return MPI_ERR_INTERN;
}

SHMCHECK_MPI_CALL(Error_class)
int PMPI_Error_class(int code, int* error_class) {
  return call_at_any_time(__func__, MPI_COMM_NULL, [&] {
    require(is_class(code), MPI_ERR_ARG, "there is no such error code");
    pointee(error_class) = code;
  });
}

SHMCHECK_MPI_CALL(Error_string)
int PMPI_Error_string(int code, char* text, int* length) {
  return call_at_any_time(__func__, MPI_COMM_NULL, [&] {
    require(is_class(code), MPI_ERR_ARG, "there is no such error code");
    int& copied = pointee(length);
    copied = copy_text(code == latest_class && code != MPI_SUCCESS ? latest_text.view() : class_names[code],
                       text, MPI_MAX_ERROR_STRING);
  });
}

SHMCHECK_MPI_CALL(Errhandler_free)
int PMPI_Errhandler_free(MPI_Errhandler* handler) {
  return call_at_any_time(__func__, MPI_COMM_NULL, [&] {
    if (!handlers.is_predefined(pointee(handler))) handlers[*handler];
    *handler = MPI_ERRHANDLER_NULL;
  });
}

SHMCHECK_MPI_CALL(Comm_create_errhandler)
int PMPI_Comm_create_errhandler(MPI_Comm_errhandler_function* function, MPI_Errhandler* handler) {
  return create_handler(__func__, {function, false}, handler);
}

SHMCHECK_MPI_CALL(Win_create_errhandler)
int PMPI_Win_create_errhandler(MPI_Win_errhandler_function* function, MPI_Errhandler* handler) {
  return create_handler(__func__, {function, true}, handler);
}

SHMCHECK_MPI_CALL(Comm_set_errhandler)
int PMPI_Comm_set_errhandler(MPI_Comm comm, MPI_Errhandler handler) {
  return call(__func__, comm, [&] { set_handler(communicators[comm].handler, handler, false); });
}

SHMCHECK_MPI_CALL(Win_set_errhandler)
int PMPI_Win_set_errhandler(MPI_Win win, MPI_Errhandler handler) {
  return call(__func__, win, [&] { set_handler(windows[win].handler, handler, true); });
}

SHMCHECK_MPI_CALL(Comm_get_errhandler)
int PMPI_Comm_get_errhandler(MPI_Comm comm, MPI_Errhandler* handler) {
  return call(__func__, comm, [&] { pointee(handler) = shown(communicators[comm].handler); });
}

SHMCHECK_MPI_CALL(Win_get_errhandler)
int PMPI_Win_get_errhandler(MPI_Win win, MPI_Errhandler* handler) {
  return call(__func__, win, [&] { pointee(handler) = shown(windows[win].handler); });
}

SHMCHECK_MPI_CALL(Comm_call_errhandler)
int PMPI_Comm_call_errhandler(MPI_Comm comm, int code) {
  const int found = call(__func__, [&] { communicators[comm]; });
  if (found == MPI_SUCCESS) raise(__func__, comm, code, "the program has raised an error");
  return found;
}

SHMCHECK_MPI_CALL(Win_call_errhandler)
int PMPI_Win_call_errhandler(MPI_Win win, int code) {
  const int found = call(__func__, [&] { windows[win]; });
  if (found == MPI_SUCCESS) raise(__func__, win, code, "the program has raised an error");
  return found;
}

}  // namespace shmcheck::mpi
