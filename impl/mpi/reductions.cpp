// Reductions and scans, and the operators that a program defines for them. Every rank folds in the order of
// the ranks, so all get the same result, whether or not the operator commutes.
#include <climits>

#include "shmcheck/impl/mpi/collective.hpp"

namespace shmcheck::mpi {
namespace {

struct UserOperator {
  MPI_User_function* function = nullptr;
  bool commutes = true;
};

constinit Table<UserOperator> operators(4, MPI_NO_OP - MPI_MAX + 1, MPI_ERR_OP,
                                        "the handle is that of no operator");

/// How much of each rank's buffer a blocking reduction holds at a time.
constexpr std::size_t reduction_batch_bytes = 64 * 1024;

/// Folds values, each given as its bytes side by side. The operator and the type may be freed meanwhile.
class Reduction {
 public:
  Reduction(MPI_Op op, MPI_Datatype type)
      : handle_(type), type_(DerivedType::copy_of(type)), predefined_(operator_of(op)) {
    if (!predefined_) {
      function_ = operators[op].function;
      return;
    }
    element_ = element_of(type);
    require(op != MPI_REPLACE && op != MPI_NO_OP && applies(*predefined_, element_), MPI_ERR_OP,
            "the operator does not apply to the datatype");
  }

  [[nodiscard]] std::size_t item_bytes() const { return type_.reach.bytes; }

  void fold(std::span<const std::byte> left, std::span<std::byte> right) const {
    if (right.empty()) return;
    if (predefined_) return combine(*predefined_, element_, left.data(), right);
    int count = static_cast<int>(right.size() / item_bytes());
    const Layout layout{type_.blocks, type_.extent, count};
    const Layout::Reach reach = *layout.reach();
    // The user's function may copy whole items, with their padding, and needs them aligned.
    const std::int64_t begin =
        std::min(reach.begin, type_.lower_bound) & ~std::int64_t{alignof(std::max_align_t) - 1};
    const std::int64_t end = std::max(reach.end, type_.lower_bound + count * type_.extent);
    std::vector<std::byte> in(end - begin);
    std::vector<std::byte> in_out(end - begin);
    const auto base_of = [begin](std::vector<std::byte>& items) {
      return reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(items.data()) - begin);
    };
    Cursor(base_of(in), layout).write(left);
    Cursor(base_of(in_out), layout).write(right);
    MPI_Datatype argument = handle_;
    function_(base_of(in), base_of(in_out), &count, &argument);
    Cursor(base_of(in_out), layout).read(right);
  }

 private:
  MPI_Datatype handle_;
  DerivedType type_;
  std::optional<Operator> predefined_;
  Element element_ = Element::Byte;
  MPI_User_function* function_ = nullptr;
};

/// Runs the call, in which the first `givers` peers each give `bytes`. What they fold to, from `offset` on,
/// fills `result`.
void run_and_fold(Collective& collective, const Reduction& reduction, int givers, std::size_t bytes,
                  const Sink& result, std::size_t offset = 0) {
  std::vector<std::byte> all(givers * bytes);
  for (int peer = 0; peer < givers; ++peer)
    collective.get(peer, {all.data() + peer * bytes, Layout::contiguous(bytes)});
  collective.run([=, all = std::move(all)]() mutable {
    if (givers == 0) return;
    const auto part = [&](int peer) {
      return std::span(all).subspan(peer * bytes + offset, bytes_in(result.layout));
    };
    for (int peer = givers - 2; peer >= 0; --peer) reduction.fold(part(peer), part(givers - 1));
    Cursor(result).write(part(givers - 1));
  });
}

/// Whose values a rank gets the fold of.
enum class Fold : std::uint8_t { All, UpToSelf, BeforeSelf };

int reduce(const CollectiveForm& form, Fold fold, const void* send, void* receive, int count,
           MPI_Datatype type, MPI_Op op, std::optional<int> root = std::nullopt) {
  return call(form.name, form.comm, [&] {
    const Communicator& communicator =
        fold == Fold::All ? communicators[form.comm] : intracommunicator(form.comm);
    Collective collective(form, Collective::Gives::SameToAll, root);
    const Reduction reduction(op, type);
    const int self = communicator.rank();
    const bool has_result = !root || collective.is_root();
    const int givers = !has_result              ? 0
                       : fold == Fold::All      ? collective.peers()
                       : fold == Fold::UpToSelf ? self + 1
                                                : self;
    const int first_taker = root ? *root : fold == Fold::All ? 0 : fold == Fold::UpToSelf ? self : self + 1;
    const int end_of_takers = !root ? collective.peers() : collective.reaches_root() ? *root + 1 : *root;
    const bool is_in_place = send == MPI_IN_PLACE && has_result && !communicator.is_inter();
    require(count >= 0, MPI_ERR_COUNT, "a count is negative");
    Source source =
        !root || collective.reaches_root() ? source_of(is_in_place ? receive : send, count, type) : Source{};
    Sink result = givers != 0 ? sink_of(receive, count, type) : Sink{};
    // The idle ranks of an intercommunicator need not know the count, and so the number of batches.
    const std::size_t most =
        collective.is_in_segment() && !communicator.is_inter()
            ? std::max<std::size_t>(reduction_batch_bytes / std::max<std::size_t>(reduction.item_bytes(), 1),
                                    1)
            : INT_MAX;
    do {
      const int batch = std::min(count, static_cast<int>(most));
      count -= batch;
      source.layout.count = result.layout.count = batch;
      for (int peer = first_taker; peer < end_of_takers; ++peer) collective.give(peer, source);
      run_and_fold(collective, reduction, givers, batch * reduction.item_bytes(), result);
      source = shifted(source, batch * source.layout.stride);
      result = shifted(result, batch * result.layout.stride);
    } while (count > 0);
  });
}

/// `count_of` is asked about the ranks of the caller's own group. Since it does not know the counts of the
/// other group of an intercommunicator, it gives those ranks everything.
int reduce_and_scatter(const CollectiveForm& form, const void* send, void* receive,
                       Callback<int(int rank)> count_of, MPI_Datatype type, MPI_Op op) {
  return call(form.name, form.comm, [&] {
    const Communicator& communicator = communicators[form.comm];
    const bool is_inter = communicator.is_inter();
    Collective collective(form, is_inter ? Collective::Gives::SameToAll : Collective::Gives::EachItsOwn);
    const Reduction reduction(op, type);
    const void* input = send == MPI_IN_PLACE && !is_inter ? receive : send;
    MPI_Count total = 0;
    MPI_Count before_own = 0;
    for (int rank = 0; rank < std::ssize(communicator.locals()); total += count_of(rank++)) {
      const Source first = source_of(input, count_of(rank), type);
      if (!is_inter) collective.give(rank, shifted(first, total * first.layout.stride));
      if (rank == communicator.rank()) before_own = total;
    }
    const Sink result = sink_of(receive, count_of(communicator.rank()), type);
    if (!is_inter)
      return run_and_fold(collective, reduction, collective.peers(), bytes_in(result.layout), result);
    for (int peer = 0; peer < collective.peers(); ++peer)
      collective.give(peer, source_of(input, total, type));
    run_and_fold(collective, reduction, collective.peers(), total * reduction.item_bytes(), result,
                 before_own * reduction.item_bytes());
  });
}

}  // namespace

#define SHMCHECK_REDUCTION const void *send, void *receive, int count, MPI_Datatype type, MPI_Op op
SHMCHECK_COLLECTIVE(Reduce, Ireduce, (SHMCHECK_REDUCTION, int root), reduce, Fold::All, send, receive, count,
                    type, op, root)
SHMCHECK_COLLECTIVE(Allreduce, Iallreduce, (SHMCHECK_REDUCTION), reduce, Fold::All, send, receive, count,
                    type, op)
SHMCHECK_COLLECTIVE(Scan, Iscan, (SHMCHECK_REDUCTION), reduce, Fold::UpToSelf, send, receive, count, type, op)
SHMCHECK_COLLECTIVE(Exscan, Iexscan, (SHMCHECK_REDUCTION), reduce, Fold::BeforeSelf, send, receive, count,
                    type, op)
SHMCHECK_COLLECTIVE(
    Reduce_scatter_block, Ireduce_scatter_block, (SHMCHECK_REDUCTION), reduce_and_scatter, send, receive,
    [count](int /*rank*/) { return count; }, type, op)
SHMCHECK_COLLECTIVE(
    Reduce_scatter, Ireduce_scatter,
    (const void* send, void* receive, const int counts[], MPI_Datatype type, MPI_Op op), reduce_and_scatter,
    send, receive, [counts](int rank) { return array_of(counts, rank + 1)[rank]; }, type, op)

SHMCHECK_MPI_CALL(Reduce_local)
int PMPI_Reduce_local(const void* in, void* in_out, int count, MPI_Datatype type, MPI_Op op) {
  return call(__func__, [&] {
    const Reduction reduction(op, type);
    const Sink result = sink_of(in_out, count, type);
    std::vector<std::byte> left(bytes_in(result.layout));
    std::vector<std::byte> right(left.size());
    Cursor(source_of(in, count, type)).read(left);
    Cursor(result).read(right);
    reduction.fold(left, right);
    Cursor(result).write(right);
  });
}

SHMCHECK_MPI_CALL(Op_create)
int PMPI_Op_create(MPI_User_function* function, int commutes, MPI_Op* op) {
  return call(__func__, [&] {
    MPI_Op& handle = pointee(op);
    require(function != nullptr, MPI_ERR_ARG, "the function is a null pointer");
    handle = operators.add({function, commutes != 0});
  });
}

SHMCHECK_MPI_CALL(Op_commutative)
int PMPI_Op_commutative(MPI_Op op, int* commutes) {
  return call(__func__, [&] {
    pointee(commutes) = operator_of(op) ? op != MPI_REPLACE && op != MPI_NO_OP : operators[op].commutes;
  });
}

SHMCHECK_MPI_CALL(Op_free)
int PMPI_Op_free(MPI_Op* op) {
  return call(__func__, [&] { operators.remove(pointee(op)); });
}

}  // namespace shmcheck::mpi
