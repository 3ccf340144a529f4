// Follows a plan of MPI calls (window_plan.hpp), and asserts the error and the values that it gives for each.
// It uses only standard MPI, so that other libraries can run it too.
#include <mpi.h>

#include <array>
#include <cstring>

#include "scenario.hpp"
#include "window_plan.hpp"

namespace {

using namespace scenario::window_plan;
using scenario::reach;

constexpr std::size_t most_ranks = 8;

/// Only a fault makes a call fail that the plan does not expect to.
void expect(int code, Outcome outcome = Outcome::Success) {
  constexpr std::array classes{MPI_SUCCESS, MPI_ERR_RMA_SYNC, MPI_ERR_RMA_RANGE, MPI_ERR_RANK};
  int found = MPI_SUCCESS;
  if (code != MPI_SUCCESS) MPI_Error_class(code, &found);
  if (found == classes[static_cast<std::size_t>(outcome)]) {
    if (outcome == Outcome::OutOfTurn) reach("a call is out of turn");
    if (outcome == Outcome::OutOfRange) reach("an operation is out of range");
    return;
  }
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  std::fprintf(stderr, "%s\n", text.data());
  assert(found == MPI_ERR_PROC_ABORTED || found == MPI_ERR_NO_MEM || found == MPI_ERR_OTHER);
  assert(found != MPI_ERR_PROC_ABORTED || std::strstr(text.data(), "(rank ") != nullptr);
  if (std::strstr(text.data(), "died") != nullptr) reach("a dead rank is named");
  MPI_Abort(MPI_COMM_WORLD, 1);
}

Step read_step(std::string_view text) {
  const auto next = [&text] { return text.empty() ? 0 : scenario::take_number(text); };
  return {next(), static_cast<Outcome>(next()), next(), next(),     next(), next(), next(),
          next(), static_cast<Op>(next()),      next(), next() != 0};
}

/// Cells of the plan's type, side by side.
struct Cells {
  std::byte* first;
  CellType type;

  [[nodiscard]] int bytes_each() const {
    return type == CellType::LongDouble ? sizeof(long double) : sizeof(long);
  }
  [[nodiscard]] auto with(std::size_t cell, auto use) const {
    void* address = first + cell * bytes_each();
    if (type == CellType::Long) return use(*static_cast<long*>(address));
    if (type == CellType::Double) return use(*static_cast<double*>(address));
    return use(*static_cast<long double*>(address));
  }
  [[nodiscard]] std::size_t load(std::size_t cell) const {
    return with(cell, [](const auto& value) { return static_cast<std::size_t>(value); });
  }
  void store(std::size_t cell, std::size_t value) const {
    with(cell, [value]<class T>(T& place) { place = static_cast<T>(value); });
  }
};

/// Room for cells of any type.
struct alignas(long double) Storage : std::array<std::byte, cells_per_rank * sizeof(long double)> {};

struct Slot {
  Storage origin;
  Storage result;
  long expected;
};

std::array<Slot, slots> buffers;
Storage own_memory;

class Player {
 public:
  explicit Player(std::string_view setting)
      : flavour_(static_cast<Flavour>(scenario::take_number(setting))),
        cells_(Cells{nullptr, static_cast<CellType>(scenario::take_number(setting))}),
        type_(std::array{MPI_LONG, MPI_DOUBLE, MPI_LONG_DOUBLE}[static_cast<std::size_t>(cells_.type)]) {
    expect(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    expect(MPI_Comm_rank(comm_, &rank_));
    if (scenario::take_number(setting) != 0) {
      expect(MPI_Comm_split(MPI_COMM_WORLD, 0, -rank_, &comm_));
      expect(MPI_Comm_rank(comm_, &rank_));
    }
    open_window();
    expect(MPI_Win_set_errhandler(window_, MPI_ERRORS_RETURN));
  }

  void play(std::string_view name, const Step& step) {
    if (step.rank != static_cast<std::size_t>(rank_)) return;
    if (name == "store") return cells_.store(step.cell, step.value);
    if (name == "holds") return assert(cells_.load(step.cell) == step.value);
    if (name == "fetched") return assert(cells_in(buffers[step.slot].result).load(step.cell) == step.value);
    if (name == "increment") return increment(step);
    expect(step.count != 0 ? operate(name, step) : synchronise(name, step), step.outcome);
  }

 private:
  [[nodiscard]] Cells cells_in(Storage& storage) const { return {storage.data(), cells_.type}; }

  void open_window() {
    const int unit = cells_.bytes_each();
    const MPI_Aint bytes = unit * cells_per_rank;
    cells_ = cells_in(own_memory);
    switch (flavour_) {
      case Flavour::Allocated:
        return expect(MPI_Win_allocate(bytes, unit, MPI_INFO_NULL, comm_, &cells_.first, &window_));
      case Flavour::Shared:
        return expect(MPI_Win_allocate_shared(bytes, unit, MPI_INFO_NULL, comm_, &cells_.first, &window_));
      case Flavour::Created:
        return expect(MPI_Win_create(cells_.first, bytes, unit, MPI_INFO_NULL, comm_, &window_));
      case Flavour::Dynamic: break;
    }
    expect(MPI_Win_create_dynamic(MPI_INFO_NULL, comm_, &window_));
    expect(MPI_Win_attach(window_, cells_.first, bytes));
    expect(MPI_Get_address(cells_.first, &addresses_[rank_]));
    expect(MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, addresses_.data(), 1, MPI_AINT, comm_));
  }

  [[nodiscard]] MPI_Aint displacement(const Step& step) const {
    if (flavour_ != Flavour::Dynamic) return static_cast<MPI_Aint>(step.cell);
    return addresses_[step.target] + static_cast<MPI_Aint>(step.cell) * cells_.bytes_each();
  }

  int operate(std::string_view name, const Step& step) {
    Slot& slot = buffers[step.slot];
    for (std::size_t index = 0; index < step.count; ++index)
      cells_in(slot.origin).store(index, step.value + index);
    const void* origin = slot.origin.data();
    void* result = slot.result.data();
    const int count = static_cast<int>(step.count);
    const int target = static_cast<int>(step.target);
    const MPI_Aint at = displacement(step);
    const MPI_Op op = std::array{MPI_NO_OP, MPI_SUM, MPI_MAX, MPI_REPLACE}[static_cast<std::size_t>(step.op)];
    if (name == "fetch_and_op") return MPI_Fetch_and_op(origin, result, type_, target, at, op, window_);
    if (name == "swap") {
      slot.expected = static_cast<long>(step.expected);
      return MPI_Compare_and_swap(origin, &slot.expected, result, type_, target, at, window_);
    }

    MPI_Datatype shape = MPI_DATATYPE_NULL;
    expect(MPI_Type_vector(count, 1, static_cast<int>(step.stride), type_, &shape));
    expect(MPI_Type_commit(&shape));
    MPI_Request request = MPI_REQUEST_NULL;
    const auto either = [&](auto plain, auto with_request, auto... arguments) {
      return step.has_request ? with_request(arguments..., window_, &request) : plain(arguments..., window_);
    };
    const int code = name == "put"   ? either(MPI_Put, MPI_Rput, origin, count, type_, target, at, 1, shape)
                     : name == "get" ? either(MPI_Get, MPI_Rget, result, count, type_, target, at, 1, shape)
                     : name == "accumulate" ? either(MPI_Accumulate, MPI_Raccumulate, origin, count, type_,
                                                     target, at, 1, shape, op)
                                            : either(MPI_Get_accumulate, MPI_Rget_accumulate, origin, count,
                                                     type_, result, count, type_, target, at, 1, shape, op);
    if (code != MPI_SUCCESS && step.outcome == Outcome::Success) return code;
    expect(MPI_Type_free(&shape));
    expect(MPI_Wait(&request, MPI_STATUS_IGNORE));
    return code;
  }

  void increment(const Step& step) {
    Slot& slot = buffers[step.slot];
    const int target = static_cast<int>(step.target);
    expect(MPI_Get(slot.result.data(), 1, type_, target, displacement(step), 1, type_, window_));
    expect(MPI_Win_flush_local(target, window_));
    const std::size_t before = cells_in(slot.result).load(0);
    if (before != step.expected) reach("an increment finds an earlier one");
    cells_in(slot.origin).store(0, before + step.value);
    expect(MPI_Put(slot.origin.data(), 1, type_, target, displacement(step), 1, type_, window_));
    expect(MPI_Win_flush(target, window_));
  }

  int with_group(std::size_t members, int (*call)(MPI_Group, int, MPI_Win)) const {
    std::array<int, most_ranks> ranks{};
    int count = 0;
    for (int rank = 0; members >> rank != 0; ++rank) {
      if ((members >> rank & 1) != 0) ranks[count++] = rank;
    }
    MPI_Group all = MPI_GROUP_NULL;
    MPI_Group some = MPI_GROUP_NULL;
    expect(MPI_Win_get_group(window_, &all));
    expect(MPI_Group_incl(all, count, ranks.data(), &some));
    const int code = call(some, 0, window_);
    expect(MPI_Group_free(&all));
    expect(MPI_Group_free(&some));
    return code;
  }

  int synchronise(std::string_view name, const Step& step) {
    const int target = static_cast<int>(step.target);
    if (name == "barrier") return MPI_Barrier(comm_);
    if (name == "fence") {
      return MPI_Win_fence(((step.value & no_precede) != 0 ? MPI_MODE_NOPRECEDE : 0) |
                               ((step.value & no_succeed) != 0 ? MPI_MODE_NOSUCCEED : 0),
                           window_);
    }
    if (name == "post") return with_group(step.target, MPI_Win_post);
    if (name == "start") return with_group(step.target, MPI_Win_start);
    if (name == "complete") return MPI_Win_complete(window_);
    if (name == "wait") return MPI_Win_wait(window_);
    if (name == "test") {
      for (int is_over = 0;;) {
        if (const int code = MPI_Win_test(window_, &is_over); code != MPI_SUCCESS || is_over != 0)
          return code;
      }
    }
    if (name == "lock")
      return MPI_Win_lock(step.value != 0 ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, target, 0, window_);
    if (name == "unlock") return MPI_Win_unlock(target, window_);
    if (name == "lock_all") return MPI_Win_lock_all(0, window_);
    if (name == "unlock_all") return MPI_Win_unlock_all(window_);
    if (name == "flush") return MPI_Win_flush(target, window_);
    if (name == "flush_all") return MPI_Win_flush_all(window_);
    if (name == "sync") return MPI_Win_sync(window_);
    assert(name == "free");
    return MPI_Win_free(&window_);
  }

  Flavour flavour_;
  Cells cells_;
  MPI_Datatype type_;
  MPI_Comm comm_ = MPI_COMM_WORLD;
  int rank_ = 0;
  MPI_Win window_ = MPI_WIN_NULL;
  std::array<MPI_Aint, most_ranks + 1> addresses_{};
};

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  Player player(argv[1]);
  for (int index = 2; index < argc; ++index) {
    std::string_view text = argv[index];
    const std::string_view name = shmcheck::take_field(text, ',');
    player.play(name, read_step(text));
  }
  expect(MPI_Finalize());
}
