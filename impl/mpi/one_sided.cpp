// The one-sided operations, each in its plain, request and large-count forms.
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

int operate(const Form& form, const Remote& remote,
            Callback<Result<void>(Window&, const Target&)> operation) {
  return call(form.name, form.win, [&] {
    Window& window = *windows[form.win].window;
    const Target target{remote.rank, remote.displacement, layout_of(remote.count, remote.type)};
    if (remote.rank == MPI_PROC_NULL) {
      if (form.request) issue_request(*form.request, [&] { return std::make_unique<Request>(form.win); });
      return;
    }
    require(remote.displacement >= 0 || window.kind() == WindowKind::Dynamic, MPI_ERR_DISP,
            "the displacement is negative");
    if (!form.request) return check_window(operation(window, target));
    issue_request(*form.request, [&] {
      auto request = std::make_unique<WindowOperation>(form.win, window);
      const Result<WindowRequest> issued =
          window.request(remote.rank, [&] { return operation(window, target); });
      if (!issued) fail_in_window(issued.error());
      request->stand_for(*issued);
      return request;
    });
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

int put(const Form& form, const Origin& origin, const Remote& remote) {
  return operate(form, remote,
                 [&](Window& window, const Target& target) { return window.put(memory_of(origin), target); });
}

int get(const Form& form, const Fetched& result, const Remote& remote) {
  return operate(form, remote,
                 [&](Window& window, const Target& target) { return window.get(memory_of(result), target); });
}

int accumulate(const Form& form, const Origin& origin, const Remote& remote, MPI_Op op) {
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

int get_accumulate(const Form& form, const Origin& origin, const Fetched& result, const Remote& remote,
                   MPI_Op op) {
  return operate(form, remote, [&](Window& window, const Target& target) {
    return fetch(window, origin, result, target, remote.type, op);
  });
}

}  // namespace

SHMCHECK_MPI_CALL(Put)
[[gnu::flatten]] int PMPI_Put(const void* origin, int origin_count, MPI_Datatype origin_type, int rank,
                              MPI_Aint displacement, int target_count, MPI_Datatype target_type,
                              MPI_Win win) {
  return put({__func__, win}, {origin, origin_count, origin_type},
             {rank, displacement, target_count, target_type});
}

SHMCHECK_MPI_CALL(Rput)
int PMPI_Rput(const void* origin, int origin_count, MPI_Datatype origin_type, int rank, MPI_Aint displacement,
              int target_count, MPI_Datatype target_type, MPI_Win win, MPI_Request* request) {
  return put({__func__, win, request}, {origin, origin_count, origin_type},
             {rank, displacement, target_count, target_type});
}

SHMCHECK_MPI_CALL(Put_c)
int PMPI_Put_c(const void* origin, MPI_Count origin_count, MPI_Datatype origin_type, int rank,
               MPI_Aint displacement, MPI_Count target_count, MPI_Datatype target_type, MPI_Win win) {
  return put({__func__, win}, {origin, origin_count, origin_type},
             {rank, displacement, target_count, target_type});
}

SHMCHECK_MPI_CALL(Rput_c)
int PMPI_Rput_c(const void* origin, MPI_Count origin_count, MPI_Datatype origin_type, int rank,
                MPI_Aint displacement, MPI_Count target_count, MPI_Datatype target_type, MPI_Win win,
                MPI_Request* request) {
  return put({__func__, win, request}, {origin, origin_count, origin_type},
             {rank, displacement, target_count, target_type});
}

SHMCHECK_MPI_CALL(Get)
[[gnu::flatten]] int PMPI_Get(void* result, int result_count, MPI_Datatype result_type, int rank,
                              MPI_Aint displacement, int target_count, MPI_Datatype target_type,
                              MPI_Win win) {
  return get({__func__, win}, {result, result_count, result_type},
             {rank, displacement, target_count, target_type});
}

SHMCHECK_MPI_CALL(Rget)
int PMPI_Rget(void* result, int result_count, MPI_Datatype result_type, int rank, MPI_Aint displacement,
              int target_count, MPI_Datatype target_type, MPI_Win win, MPI_Request* request) {
  return get({__func__, win, request}, {result, result_count, result_type},
             {rank, displacement, target_count, target_type});
}

SHMCHECK_MPI_CALL(Get_c)
int PMPI_Get_c(void* result, MPI_Count result_count, MPI_Datatype result_type, int rank,
               MPI_Aint displacement, MPI_Count target_count, MPI_Datatype target_type, MPI_Win win) {
  return get({__func__, win}, {result, result_count, result_type},
             {rank, displacement, target_count, target_type});
}

SHMCHECK_MPI_CALL(Rget_c)
int PMPI_Rget_c(void* result, MPI_Count result_count, MPI_Datatype result_type, int rank,
                MPI_Aint displacement, MPI_Count target_count, MPI_Datatype target_type, MPI_Win win,
                MPI_Request* request) {
  return get({__func__, win, request}, {result, result_count, result_type},
             {rank, displacement, target_count, target_type});
}

SHMCHECK_MPI_CALL(Accumulate)
int PMPI_Accumulate(const void* origin, int origin_count, MPI_Datatype origin_type, int rank,
                    MPI_Aint displacement, int target_count, MPI_Datatype target_type, MPI_Op op,
                    MPI_Win win) {
  return accumulate({__func__, win}, {origin, origin_count, origin_type},
                    {rank, displacement, target_count, target_type}, op);
}

SHMCHECK_MPI_CALL(Raccumulate)
int PMPI_Raccumulate(const void* origin, int origin_count, MPI_Datatype origin_type, int rank,
                     MPI_Aint displacement, int target_count, MPI_Datatype target_type, MPI_Op op,
                     MPI_Win win, MPI_Request* request) {
  return accumulate({__func__, win, request}, {origin, origin_count, origin_type},
                    {rank, displacement, target_count, target_type}, op);
}

SHMCHECK_MPI_CALL(Accumulate_c)
int PMPI_Accumulate_c(const void* origin, MPI_Count origin_count, MPI_Datatype origin_type, int rank,
                      MPI_Aint displacement, MPI_Count target_count, MPI_Datatype target_type, MPI_Op op,
                      MPI_Win win) {
  return accumulate({__func__, win}, {origin, origin_count, origin_type},
                    {rank, displacement, target_count, target_type}, op);
}

SHMCHECK_MPI_CALL(Raccumulate_c)
int PMPI_Raccumulate_c(const void* origin, MPI_Count origin_count, MPI_Datatype origin_type, int rank,
                       MPI_Aint displacement, MPI_Count target_count, MPI_Datatype target_type, MPI_Op op,
                       MPI_Win win, MPI_Request* request) {
  return accumulate({__func__, win, request}, {origin, origin_count, origin_type},
                    {rank, displacement, target_count, target_type}, op);
}

SHMCHECK_MPI_CALL(Get_accumulate)
int PMPI_Get_accumulate(const void* origin, int origin_count, MPI_Datatype origin_type, void* result,
                        int result_count, MPI_Datatype result_type, int rank, MPI_Aint displacement,
                        int target_count, MPI_Datatype target_type, MPI_Op op, MPI_Win win) {
  return get_accumulate({__func__, win}, {origin, origin_count, origin_type},
                        {result, result_count, result_type}, {rank, displacement, target_count, target_type},
                        op);
}

SHMCHECK_MPI_CALL(Rget_accumulate)
int PMPI_Rget_accumulate(const void* origin, int origin_count, MPI_Datatype origin_type, void* result,
                         int result_count, MPI_Datatype result_type, int rank, MPI_Aint displacement,
                         int target_count, MPI_Datatype target_type, MPI_Op op, MPI_Win win,
                         MPI_Request* request) {
  return get_accumulate({__func__, win, request}, {origin, origin_count, origin_type},
                        {result, result_count, result_type}, {rank, displacement, target_count, target_type},
                        op);
}

SHMCHECK_MPI_CALL(Get_accumulate_c)
int PMPI_Get_accumulate_c(const void* origin, MPI_Count origin_count, MPI_Datatype origin_type, void* result,
                          MPI_Count result_count, MPI_Datatype result_type, int rank, MPI_Aint displacement,
                          MPI_Count target_count, MPI_Datatype target_type, MPI_Op op, MPI_Win win) {
  return get_accumulate({__func__, win}, {origin, origin_count, origin_type},
                        {result, result_count, result_type}, {rank, displacement, target_count, target_type},
                        op);
}

SHMCHECK_MPI_CALL(Rget_accumulate_c)
int PMPI_Rget_accumulate_c(const void* origin, MPI_Count origin_count, MPI_Datatype origin_type, void* result,
                           MPI_Count result_count, MPI_Datatype result_type, int rank, MPI_Aint displacement,
                           MPI_Count target_count, MPI_Datatype target_type, MPI_Op op, MPI_Win win,
                           MPI_Request* request) {
  return get_accumulate({__func__, win, request}, {origin, origin_count, origin_type},
                        {result, result_count, result_type}, {rank, displacement, target_count, target_type},
                        op);
}

SHMCHECK_MPI_CALL(Fetch_and_op)
int PMPI_Fetch_and_op(const void* origin, void* result, MPI_Datatype type, int rank, MPI_Aint displacement,
                      MPI_Op op, MPI_Win win) {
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
