// Reductions, and the operators that a program defines for them.
#include "shmcheck/impl/mpi/collective.hpp"

namespace shmcheck::mpi {
namespace {

constinit Table<MPI_User_function*> operators(4, MPI_NO_OP - MPI_MAX + 1, MPI_ERR_OP,
                                              "the handle is that of no operator");

/// How much of each rank's buffer a reduction holds at a time.
constexpr std::size_t reduction_batch_bytes = 64 * 1024;

/// Folds the ranks' values, each given as their bytes side by side.
class Reduction {
 public:
  Reduction(MPI_Op op, MPI_Datatype type) : type_(type), predefined_(operator_of(op)) {
    if (!predefined_) {
      function_ = operators[op];
      return;
    }
    element_ = element_of(type);
    require(op != MPI_REPLACE && op != MPI_NO_OP && applies(*predefined_, element_), MPI_ERR_OP,
            "the operator does not apply to the datatype");
  }

  void fold(std::span<const std::byte> left, std::span<std::byte> right, int count) const {
    if (predefined_) return combine(*predefined_, element_, left.data(), right);
    const Layout layout = layout_of(count, type_);
    const Layout::Reach reach = *layout.reach();
    // The user's function may copy whole items, with their padding, and needs them aligned.
    const Datatype& type = datatype_of(type_);
    const std::int64_t begin =
        std::min(reach.begin, type.lower_bound) & ~std::int64_t{alignof(std::max_align_t) - 1};
    const std::int64_t end = std::max(reach.end, type.lower_bound + count * type.extent);
    std::vector<std::byte> in(end - begin);
    std::vector<std::byte> in_out(end - begin);
    const auto base_of = [begin](std::vector<std::byte>& items) {
      return reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(items.data()) - begin);
    };
    Cursor(base_of(in), layout).write(left);
    Cursor(base_of(in_out), layout).write(right);
    MPI_Datatype argument = type_;
    function_(base_of(in), base_of(in_out), &count, &argument);
    Cursor(base_of(in_out), layout).read(right);
  }

 private:
  MPI_Datatype type_;
  std::optional<Operator> predefined_;
  Element element_ = Element::Byte;
  MPI_User_function* function_ = nullptr;
};

// Every rank folds in the order of the ranks, so all get the same result, whether or not the operator
// commutes.
int reduce(const char* name, const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op,
           std::optional<int> root, MPI_Comm comm) {
  return call(name, comm, [&] {
    Collective collective(name, comm, root);
    Cursor results(collective.is_root() ? sink_of(receive, count, type) : Sink{});
    Source rest = source_of(collective.is_root() && send == MPI_IN_PLACE ? receive : send, count, type);
    const Reduction reduction(op, type);
    const std::size_t item_bytes = datatype_of(type).reach.bytes;
    const int most = static_cast<int>(
        std::max<std::size_t>(reduction_batch_bytes / std::max<std::size_t>(item_bytes, 1), 1));
    std::vector<std::byte> all(collective.size() * item_bytes * std::min(count, most));
    do {
      const int batch = std::min(count, most);
      count -= batch;
      rest.layout.count = batch;
      const auto part = [&](int member) {
        return std::span(all).subspan(member * batch * item_bytes, batch * item_bytes);
      };
      collective.share(rest, [&](int member) {
        return collective.is_root()
                   ? std::optional(Sink{part(member).data(), Layout::contiguous(part(member).size())})
                   : std::nullopt;
      });
      require(collective.is_exact(), MPI_ERR_COUNT, "the ranks give different counts");
      rest = nth(rest, 1);
      if (!collective.is_root() || all.empty()) continue;
      const int last = collective.size() - 1;
      for (int member = last - 1; member >= 0; --member) reduction.fold(part(member), part(last), batch);
      results.write(part(last));
    } while (count > 0);
  });
}

}  // namespace

SHMCHECK_MPI_CALL(Reduce)
int PMPI_Reduce(const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op, int root,
                MPI_Comm comm) {
  return reduce(__func__, send, receive, count, type, op, root, comm);
}

SHMCHECK_MPI_CALL(Allreduce)
int PMPI_Allreduce(const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  return reduce(__func__, send, receive, count, type, op, std::nullopt, comm);
}

SHMCHECK_MPI_CALL(Op_create)
int PMPI_Op_create(MPI_User_function* function, int /*commutes*/, MPI_Op* op) {
  return call(__func__, [&] {
    MPI_Op& handle = pointee(op);
    require(function != nullptr, MPI_ERR_ARG, "the function is a null pointer");
    handle = operators.add(function);
  });
}

SHMCHECK_MPI_CALL(Op_free)
int PMPI_Op_free(MPI_Op* op) {
  return call(__func__, [&] { operators.remove(pointee(op)); });
}

}  // namespace shmcheck::mpi
