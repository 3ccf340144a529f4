// Collective calls and user-defined operators. Each call is an exchange in which every rank sees what all
// have given, and keeps what is meant for it.
#include <algorithm>

#include "shmcheck/impl/mpi/datatype.hpp"
#include "shmcheck/impl/mpi/objects.hpp"

namespace shmcheck::mpi {
namespace {

constinit Table<MPI_User_function*> operators(4, MPI_NO_OP - MPI_MAX + 1, MPI_ERR_OP,
                                              "the handle is that of no operator");

/// How much of each rank's buffer a reduction holds at a time.
constexpr std::size_t reduction_batch_bytes = 64 * 1024;

/// One collective call of one rank.
class Collective {
 public:
  Collective(const char* name, MPI_Comm comm, std::optional<int> root)
      : team_(communicators[comm].team), root_(root) {
    require(!root || (*root >= 0 && *root < team_.size()), MPI_ERR_ROOT, "the communicator has no such root");
    // Ranks that disagree on the root are in different calls.
    name_ = root ? FixedString<31>::of(name + 1, " root ", *root) : FixedString<31>::of(name + 1);
  }

  [[nodiscard]] int size() const { return team_.size(); }
  [[nodiscard]] int self() const { return team_.self(); }
  /// True in all ranks if there is no root.
  [[nodiscard]] bool is_root() const { return root_.value_or(self()) == self(); }

  /// `sink_for` gives where the bytes of a member go, if they are wanted; each is cut into `shares`, of which
  /// this rank keeps its own. Fails, after the exchange, if a sink is too short.
  void share(const Source& own, Callback<std::optional<Sink>(int member)> sink_for, int shares = 1) {
    struct Stream {
      Cursor cursor;
      std::size_t room;
    };
    std::vector<std::optional<Stream>> streams(size());
    for (int member = 0; member < size(); ++member) {
      if (const std::optional<Sink> sink = sink_for(member))
        streams[member] = {Cursor(*sink), bytes_in(sink->layout)};
    }
    bool fits = true;
    check(team_.share(name_.view(), own, [&](const Team::Piece& piece) {
      std::optional<Stream>& stream = streams[piece.member];
      if (!stream) return;
      const std::size_t share = piece.total_bytes / shares;
      const std::size_t first = shares == 1 ? 0 : self() * share;
      fits = fits && share <= stream->room;
      is_exact_ = is_exact_ && share == stream->room;
      const std::size_t begin = std::max(first, piece.offset);
      const std::size_t end =
          std::min(first + std::min(share, stream->room), piece.offset + piece.bytes.size());
      if (begin < end) stream->cursor.write(piece.bytes.subspan(begin - piece.offset, end - begin));
    }));
    require(fits, MPI_ERR_TRUNCATE, "a rank has sent more than the receive buffer holds");
  }

  /// Every sink so far was filled.
  [[nodiscard]] bool is_exact() const { return is_exact_; }

 private:
  Team& team_;
  std::optional<int> root_;
  FixedString<31> name_;
  bool is_exact_ = true;
};

/// The `index`th of the buffers like `first` that follow each other.
template <class Memory>
Memory nth(Memory first, std::int64_t index) {
  first.base = reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(first.base) +
                                       index * first.layout.count * first.layout.stride);
  return first;
}

int gather(const char* name, const void* send, int send_count, MPI_Datatype send_type, void* receive,
           int receive_count, MPI_Datatype receive_type, std::optional<int> root, MPI_Comm comm) {
  return call(name, comm, [&] {
    Collective collective(name, comm, root);
    const Sink first = collective.is_root() ? sink_of(receive, receive_count, receive_type) : Sink{};
    const bool is_in_place = collective.is_root() && send == MPI_IN_PLACE;
    const Sink own = nth(first, collective.self());
    collective.share(
        is_in_place ? Source{own.base, own.layout} : source_of(send, send_count, send_type), [&](int member) {
          const bool is_wanted = collective.is_root() && !(is_in_place && member == collective.self());
          return is_wanted ? std::optional(nth(first, member)) : std::nullopt;
        });
  });
}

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

SHMCHECK_MPI_CALL(Barrier)
int PMPI_Barrier(MPI_Comm comm) {
  return call(__func__, comm, [&] { check(communicators[comm].team.barrier("MPI_Barrier")); });
}

SHMCHECK_MPI_CALL(Bcast)
int PMPI_Bcast(void* buffer, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  const char* name = __func__;
  return call(name, comm, [&] {
    Collective collective(name, comm, root);
    const Sink sink = sink_of(buffer, count, type);
    collective.share(collective.is_root() ? Source{sink.base, sink.layout} : Source{}, [&](int member) {
      return member == root && !collective.is_root() ? std::optional(sink) : std::nullopt;
    });
  });
}

SHMCHECK_MPI_CALL(Scatter)
int PMPI_Scatter(const void* send, int send_count, MPI_Datatype send_type, void* receive, int receive_count,
                 MPI_Datatype receive_type, int root, MPI_Comm comm) {
  const char* name = __func__;
  return call(name, comm, [&] {
    Collective collective(name, comm, root);
    std::optional<Sink> sink;
    if (!collective.is_root() || receive != MPI_IN_PLACE)
      sink = sink_of(receive, receive_count, receive_type);
    collective.share(
        collective.is_root() ? source_of(send, MPI_Count{send_count} * collective.size(), send_type)
                             : Source{},
        [&](int member) { return member == root ? sink : std::nullopt; }, collective.size());
  });
}

SHMCHECK_MPI_CALL(Gather)
int PMPI_Gather(const void* send, int send_count, MPI_Datatype send_type, void* receive, int receive_count,
                MPI_Datatype receive_type, int root, MPI_Comm comm) {
  return gather(__func__, send, send_count, send_type, receive, receive_count, receive_type, root, comm);
}

SHMCHECK_MPI_CALL(Allgather)
int PMPI_Allgather(const void* send, int send_count, MPI_Datatype send_type, void* receive, int receive_count,
                   MPI_Datatype receive_type, MPI_Comm comm) {
  return gather(__func__, send, send_count, send_type, receive, receive_count, receive_type, std::nullopt,
                comm);
}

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
