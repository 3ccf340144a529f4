// The one-sided operations, each in its plain, request and large-count forms.
#include <climits>

#include "shmcheck/impl/mpi/datatype.hpp"
#include "shmcheck/impl/mpi/objects.hpp"
#include "shmcheck/impl/mpi/request.hpp"

namespace shmcheck::mpi {
namespace {

class WindowOperation final : public Request {
 public:
  WindowOperation(MPI_Win win, const Window& window)
      : Request(win, window.team().ranks()), context_(window.team().context()) {}

  void stand_for(const WindowRequest& request) { request_ = request; }

  [[nodiscard]] bool is_complete() const override {
    return window() == nullptr || window()->is_complete(request_);
  }
  void finish(MPI_Status& /*status*/) override {
    if (window() != nullptr) check_window(window()->wait(request_));
  }

 private:
  /// Null once it has been freed, which only happens after its operations are complete.
  [[nodiscard]] Window* window() const {
    const WindowObject* object = windows.find(owner());
    return object != nullptr && object->window->team().context() == context_ ? object->window.get() : nullptr;
  }

  std::uint64_t context_;
  WindowRequest request_;
};

struct Form {
  const char* name;
  MPI_Win win;
  /// Only in a request form.
  std::optional<MPI_Request*> request;
};

template <class Void>
struct Items {
  Void* buffer;
  MPI_Count count;
  MPI_Datatype type;
};
using Origin = Items<const void>;
using Fetched = Items<void>;

Source memory_of(const Origin& items) { return source_of(items.buffer, items.count, items.type); }
Sink memory_of(const Fetched& items) { return sink_of(items.buffer, items.count, items.type); }

struct Remote {
  int rank;
  MPI_Aint displacement;
  MPI_Count count;
  MPI_Datatype type;
};

using Operate = Callback<Result<void>(Window&, const Target&)>;

[[gnu::noinline]] void operate_with_request(const Form& form, Window& window, const Target& target,
                                            Operate operation) {
  issue_request(*form.request, [&]() -> std::unique_ptr<Request> {
    if (target.member == MPI_PROC_NULL) return std::make_unique<Request>(form.win);
    auto request = std::make_unique<WindowOperation>(form.win, window);
    const Result<WindowRequest> issued =
        window.request(target.member, [&] { return operation(window, target); });
    if (!issued) fail_in_window(issued.error());
    request->stand_for(*issued);
    return request;
  });
}

int operate(const Form& form, const Remote& remote, const auto& operation) {
  return call(form.name, form.win, [&] {
    Window& window = *windows[form.win].window;
    const Target target{remote.rank, remote.displacement, layout_of(remote.count, remote.type)};
    require(remote.displacement >= 0 || window.kind() == WindowKind::Dynamic || remote.rank == MPI_PROC_NULL,
            MPI_ERR_DISP, "the displacement is negative");
    if (form.request) return operate_with_request(form, window, target, operation);
    if (remote.rank != MPI_PROC_NULL) check_window(operation(window, target));
  });
}

Operator accumulating_operator(MPI_Op op) {
  const std::optional<Operator> found = operator_of(op);
  require(found.has_value(), MPI_ERR_OP, "an accumulate needs a predefined operator");
  return *found;
}

/// The memory of items that take part in an accumulate. No items at all go with any type.
template <class Void>
auto elements_of(const Items<Void>& items, MPI_Datatype target_type) {
  const auto memory = memory_of(items);
  require(datatype_of(items.type).predefined == datatype_of(target_type).predefined ||
              bytes_in(memory.layout) == 0 || datatype_of(target_type).blocks.empty(),
          MPI_ERR_TYPE, "the datatypes are not made of the same predefined type");
  return memory;
}

void require_predefined(MPI_Datatype type) {
  require(datatypes.is_predefined(type), MPI_ERR_TYPE, "the datatype is not predefined");
}

/// The usual put or get is a legal one with the same basic items on both sides. Their bytes, or else 0.
template <class Void>
std::size_t usual_bytes(const Form& form, const Items<Void>& own, const Remote& remote) {
  const bool is_usual = !form.request && own.type == remote.type && own.type >= MPI_CHAR &&
                        own.type < MPI_FLOAT_INT && own.count == remote.count && own.count > 0 &&
                        own.count <= INT_MAX && own.buffer != nullptr && own.buffer != MPI_IN_PLACE &&
                        remote.rank >= 0 && remote.displacement >= 0;
  return is_usual ? own.count * datatype_of(own.type).extent : 0;
}

Result<void> move_bytes(Window& window, const Source& origin, const Target& target) {
  return window.put(origin, target);
}
Result<void> move_bytes(Window& window, const Sink& result, const Target& target) {
  return window.get(result, target);
}

template <class Void>
[[gnu::noinline]] int copy_any(Form form, Items<Void> own, Remote remote) {
  return operate(form, remote, [&](Window& window, const Target& target) {
    return move_bytes(window, memory_of(own), target);
  });
}

/// A put from `Origin`, or a get into `Fetched`.
template <class Void>
int copy(const Form& form, const Items<Void>& own, const Remote& remote) {
  const std::size_t bytes = usual_bytes(form, own, remote);
  if (bytes == 0) return copy_any(form, own, remote);
  return call(form.name, form.win, [&] {
    check_window(move_bytes(*windows[form.win].window,
                            decltype(memory_of(own)){own.buffer, Layout::contiguous(bytes)},
                            {remote.rank, remote.displacement, Layout::contiguous(bytes)}));
  });
}

[[gnu::noinline]] int accumulate(const Form& form, const Origin& origin, const Remote& remote, MPI_Op op) {
  return operate(form, remote, [&](Window& window, const Target& target) {
    return window.accumulate(elements_of(origin, remote.type), target, element_of(remote.type),
                             accumulating_operator(op));
  });
}

Result<void> fetch(Window& window, const Origin& origin, const Fetched& result, const Target& target,
                   MPI_Datatype target_type, MPI_Op op) {
  return window.get_accumulate(op == MPI_NO_OP ? Source{} : elements_of(origin, target_type),
                               elements_of(result, target_type), target, element_of(target_type),
                               accumulating_operator(op));
}

[[gnu::noinline]] int get_accumulate(const Form& form, const Origin& origin, const Fetched& result,
                                     const Remote& remote, MPI_Op op) {
  return operate(form, remote, [&](Window& window, const Target& target) {
    return fetch(window, origin, result, target, remote.type, op);
  });
}

}  // namespace

// Defines the forms of an operation, from its parameters before the window and what it makes of them.
#define SHMCHECK_FORMS(name, request_name, PARAMETERS, function, ...)             \
  SHMCHECK_FORMS_WITH(int, name, request_name, PARAMETERS, function, __VA_ARGS__) \
  SHMCHECK_FORMS_WITH(MPI_Count, name##_c, request_name##_c, PARAMETERS, function, __VA_ARGS__)
#define SHMCHECK_FORMS_WITH(Count, name, request_name, PARAMETERS, function, ...) \
  SHMCHECK_MPI_CALL(name)                                                         \
  [[gnu::flatten]] int PMPI_##name(PARAMETERS(Count), MPI_Win win) {              \
    return function({__func__, win}, __VA_ARGS__);                                \
  }                                                                               \
  SHMCHECK_MPI_CALL(request_name)                                                 \
  int PMPI_##request_name(PARAMETERS(Count), MPI_Win win, MPI_Request* request) { \
    return function({__func__, win, request}, __VA_ARGS__);                       \
  }

#define SHMCHECK_ORIGIN(Count) const void *origin, Count origin_count, MPI_Datatype origin_type
#define SHMCHECK_RESULT(Count) void *result, Count result_count, MPI_Datatype result_type
#define SHMCHECK_TARGET(Count) int rank, MPI_Aint displacement, Count target_count, MPI_Datatype target_type

#define SHMCHECK_PUT(Count) SHMCHECK_ORIGIN(Count), SHMCHECK_TARGET(Count)
SHMCHECK_FORMS(Put, Rput, SHMCHECK_PUT, copy<const void>, {origin, origin_count, origin_type},
               {rank, displacement, target_count, target_type})

#define SHMCHECK_GET(Count) SHMCHECK_RESULT(Count), SHMCHECK_TARGET(Count)
SHMCHECK_FORMS(Get, Rget, SHMCHECK_GET, copy<void>, {result, result_count, result_type},
               {rank, displacement, target_count, target_type})

#define SHMCHECK_ACCUMULATE(Count) SHMCHECK_PUT(Count), MPI_Op op
SHMCHECK_FORMS(Accumulate, Raccumulate, SHMCHECK_ACCUMULATE, accumulate, {origin, origin_count, origin_type},
               {rank, displacement, target_count, target_type}, op)

#define SHMCHECK_GET_ACCUMULATE(Count) SHMCHECK_ORIGIN(Count), SHMCHECK_GET(Count), MPI_Op op
SHMCHECK_FORMS(Get_accumulate, Rget_accumulate, SHMCHECK_GET_ACCUMULATE, get_accumulate,
               {origin, origin_count, origin_type}, {result, result_count, result_type},
               {rank, displacement, target_count, target_type}, op)

SHMCHECK_MPI_CALL(Fetch_and_op)
[[gnu::flatten]] int PMPI_Fetch_and_op(const void* origin, void* result, MPI_Datatype type, int rank,
                                       MPI_Aint displacement, MPI_Op op, MPI_Win win) {
  return operate({__func__, win}, {rank, displacement, 1, type}, [&](Window& window, const Target& target) {
    require_predefined(type);
    return fetch(window, {origin, 1, type}, {result, 1, type}, target, type, op);
  });
}

SHMCHECK_MPI_CALL(Compare_and_swap)
int PMPI_Compare_and_swap(const void* origin, const void* compare, void* result, MPI_Datatype type, int rank,
                          MPI_Aint displacement, MPI_Win win) {
  return operate(
      {__func__, win}, {rank, displacement, 1, type}, [&](Window& window, const Target& /*target*/) {
        require_predefined(type);
        require(origin != nullptr && compare != nullptr && result != nullptr, MPI_ERR_BUFFER,
                "a buffer is a null pointer");
        return window.compare_and_swap(origin, compare, result, rank, displacement, element_of(type));
      });
}

}  // namespace shmcheck::mpi
