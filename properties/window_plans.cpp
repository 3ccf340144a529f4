// A program is a few phases, each of one protocol, after which every rank checks its own cells. The model of
// the cells turns away operations that would race, and that of epochs says which calls are wrong.
#include "shmcheck/properties/window_plans.hpp"

#include <fmt/format.h>

#include <array>
#include <stdexcept>

#include "shmcheck/model/reference/window_model.hpp"
#include "shmcheck/model/rma/epochs.hpp"
#include "shmcheck/properties/property.hpp"

namespace shmcheck::properties {
namespace {

using namespace scenario::window_plan;
using model::rma::CallKind;
using Effect = model::WindowModel::Effect;

struct Call {
  std::string_view name;
  CallKind kind;
};

constexpr std::array<Call, 16> calls{{
    {"put", CallKind::Operation},
    {"get", CallKind::Operation},
    {"fence", CallKind::Fence},
    {"post", CallKind::Post},
    {"start", CallKind::Start},
    {"complete", CallKind::Complete},
    {"wait", CallKind::Wait},
    {"test", CallKind::Wait},
    {"lock", CallKind::Lock},
    {"unlock", CallKind::Unlock},
    {"lock_all", CallKind::LockAll},
    {"unlock_all", CallKind::UnlockAll},
    {"flush", CallKind::Flush},
    {"flush_all", CallKind::FlushAll},
    {"sync", CallKind::Sync},
    {"free", CallKind::Free},
}};

model::rma::EpochCall epoch_call(CallKind kind, const Step& step) {
  return {.kind = kind == CallKind::Operation && step.has_request ? CallKind::RequestOperation : kind,
          .target = static_cast<std::uint32_t>(step.target),
          .group = step.target,
          .no_precede = (step.value & no_precede) != 0,
          .no_succeed = (step.value & no_succeed) != 0};
}

bool coin() { return up_to(1) == 1; }

class Planner {
 public:
  explicit Planner(const WindowPlanOptions& options)
      : options_(options),
        ranks_(options.ranks),
        flavour_(static_cast<Flavour>(up_to(3))),
        type_(static_cast<CellType>(up_to(2))),
        cells_(ranks_ * cells_per_rank),
        next_slot_(ranks_) {
    words_.push_back(fmt::format("{},{},{}", static_cast<int>(flavour_), static_cast<int>(type_), up_to(1)));
    for (std::uint32_t rank = 0; rank < ranks_; ++rank) epochs_.emplace_back(rank);
  }

  std::vector<std::string> plan() {
    // The caller's own memory is 0 before the window is made, so operations can follow its creation at once.
    const bool owns_memory = flavour_ == Flavour::Created || flavour_ == Flavour::Dynamic;
    for (std::size_t cell = 0; !owns_memory && cell < ranks_ * cells_per_rank; ++cell) store(cell);
    is_ordered_ = owns_memory;
    for (int phases = between(1, 3); phases > 0; --phases) {
      const auto protocol = options_.protocol ? *options_.protocol : static_cast<Protocol>(up_to(3));
      if (protocol == Protocol::Fence) fence_phase();
      if (protocol == Protocol::PostAndStart) post_phase();
      if (protocol == Protocol::LockAll) lock_all_phase();
      if (protocol == Protocol::Lock) lock_phase();
      if (protocol == Protocol::Lock && phases == 1 && owns_memory) break;  // Freeing waits for the locks.
      if (protocol == Protocol::Lock || protocol == Protocol::LockAll) barrier();
      check_cells();
      if (coin()) store(up_to(ranks_ * cells_per_rank - 1));
    }
    for (std::size_t rank = 0; rank < ranks_; ++rank) call("free", {rank});
    if (owns_memory) check_cells();
    return words_;
  }

 private:
  void write(std::string_view name, const Step& step) {
    std::string word =
        fmt::format("{},{},{},{},{},{},{},{},{},{},{},{:d}", name, step.rank, static_cast<int>(step.outcome),
                    step.target, step.cell, step.count, step.stride, step.value, step.slot,
                    static_cast<int>(step.op), step.expected, step.has_request);
    while (word.ends_with(",0")) word.resize(word.size() - 2);
    words_.push_back(word);
  }

  /// A legal call, perhaps after a wrong one.
  void call(std::string_view name, const Step& step) {
    if (options_.has_wrong_calls) add_wrong_call(step.rank);
    const auto* known = std::ranges::find(calls, name, &Call::name);
    const model::rma::EpochCall made =
        epoch_call(known != calls.end() ? known->kind : CallKind::Operation, step);
    if (epochs_[step.rank].misuse(made))
      throw std::runtime_error("the planner has misused " + std::string(name));
    epochs_[step.rank].apply(made);
    write(name, step);
  }

  void add_wrong_call(std::size_t rank) {
    const Call& chosen = calls[up_to(calls.size() - 1)];
    const bool operates = chosen.kind == CallKind::Operation;
    Step step{.rank = rank, .outcome = Outcome::OutOfTurn, .target = up_to(ranks_ - 1), .value = up_to(3)};
    if (operates) step = {rank, Outcome::OutOfTurn, step.target, 0, 1, 1, 99, slots - 1, Op::None, 0, coin()};
    if (epochs_[rank].misuse(epoch_call(chosen.kind, step))) return write(chosen.name, step);
    if (!operates) return;
    // Only the target of a dynamic window knows its range.
    if (flavour_ == Flavour::Dynamic || up_to(3) == 3) {
      step.outcome = Outcome::NoSuchRank;
      step.target = ranks_;
    } else {
      step.outcome = Outcome::OutOfRange;
      step.cell = cells_per_rank - 1;
      step.count = 2;
    }
    write(chosen.name, step);
  }

  void barrier() {
    for (std::size_t rank = 0; rank < ranks_; ++rank) write("barrier", {rank});
    is_ordered_ = true;
  }

  void local_step(std::string_view name, std::size_t cell) {
    write(name, {.rank = cell / cells_per_rank,
                 .cell = cell % cells_per_rank,
                 .value = static_cast<std::size_t>(cells_[cell])});
    is_ordered_ = false;
  }

  void store(std::size_t cell) {
    cells_[cell] = between(0, 9);
    local_step("store", cell);
  }

  void check_cells() {
    for (std::size_t cell = 0; cell < ranks_ * cells_per_rank; ++cell) local_step("holds", cell);
  }

  /// Adds an operation, unless it would race. Only a passive epoch has `is_exclusive`.
  void try_operation(std::size_t rank, std::size_t target, std::optional<bool> is_exclusive = std::nullopt) {
    if (next_slot_[rank] == slots - 1) return;
    auto effect = static_cast<Effect>(up_to(static_cast<std::uint64_t>(Effect::LockedAdd)));
    if (effect == Effect::LockedAdd || (effect == Effect::Swap && type_ != CellType::Long))
      effect = Effect::Add;
    // Holders of one lock compete for the last cell.
    const bool competes = epochs_[rank].locked().any() && coin();
    if (competes) effect = is_exclusive == true ? Effect::LockedAdd : Effect::Get;
    const bool is_single = effect == Effect::Swap || competes;
    Step step{.rank = rank,
              .target = target,
              .cell = competes ? cells_per_rank - 1 : up_to(1),
              .count = is_single ? 1 : between(1U, 2U),
              .stride = between(1U, 2U),
              .value = between(1U, 20U),
              .slot = next_slot_[rank]};
    step.expected = cells_[target * cells_per_rank + step.cell] + (effect == Effect::Swap ? up_to(1) : 0);
    std::vector<model::WindowModel::Access> accesses;
    for (std::size_t index = 0; index < step.count; ++index) {
      accesses.push_back({effect, static_cast<std::uint32_t>(rank),
                          target * cells_per_rank + step.cell + index * step.stride,
                          static_cast<std::int64_t>(step.value + index),
                          static_cast<std::int64_t>(step.expected)});
      if (!cells_.admits(accesses.back())) return;
    }
    step.op = effect == Effect::Add       ? Op::Add
              : effect == Effect::Maximum ? Op::Maximum
              : effect == Effect::Replace ? Op::Replace
                                          : Op::None;
    const std::string_view name = name_for(effect, step.count);
    step.has_request = is_exclusive.has_value() && !is_single && name != "fetch_and_op" && coin();
    ++next_slot_[rank];
    call(name, step);
    for (std::size_t index = 0; index < step.count; ++index) {
      const std::size_t number = cells_.add(accesses[index]);
      if (name != "put" && name != "accumulate")
        fetches_.emplace_back(number, Step{.rank = rank, .cell = index, .slot = step.slot});
    }
  }

  static std::string_view name_for(Effect effect, std::size_t count) {
    if (effect == Effect::Get) return "get";
    if (effect == Effect::Put) return "put";
    if (effect == Effect::Swap) return "swap";
    if (effect == Effect::LockedAdd) return "increment";
    if (effect != Effect::Fetch && coin()) return "accumulate";
    return count == 1 && coin() ? "fetch_and_op" : "get_accumulate";
  }

  void operations(std::size_t rank, std::size_t targets, std::optional<bool> is_exclusive = std::nullopt) {
    for (int tries = between(0, 4); tries > 0; --tries) {
      const std::size_t target = up_to(ranks_ - 1);
      if ((targets >> target & 1) != 0) try_operation(rank, target, is_exclusive);
    }
  }

  void end_epoch() {
    const std::vector<std::optional<std::int64_t>> found = cells_.complete();
    for (auto& [number, step] : fetches_) {
      step.value = found[number].value_or(0);
      if (found[number]) write("fetched", step);
    }
    fetches_.clear();
  }

  [[nodiscard]] std::size_t everyone() const { return (1U << ranks_) - 1; }

  void fence(std::size_t assertions) {
    for (std::size_t rank = 0; rank < ranks_; ++rank) call("fence", {.rank = rank, .value = assertions});
  }

  void fence_phase() {
    fence(coin() ? no_precede : 0);
    for (int epochs = between(1, 3); epochs > 0; --epochs) {
      for (std::size_t rank = 0; rank < ranks_; ++rank) operations(rank, everyone());
      fence(epochs == 1 && coin() ? no_succeed : 0);
      end_epoch();
    }
  }

  void post_phase() {
    for (int rounds = between(1, 2); rounds > 0; --rounds) {
      std::vector<std::size_t> targets(ranks_);
      std::vector<std::size_t> origins(ranks_);
      for (std::size_t rank = 0; rank < ranks_; ++rank) {
        targets[rank] = up_to(everyone());
        for (std::size_t target = 0; target < ranks_; ++target)
          origins[target] |= (targets[rank] >> target & 1) << rank;
      }
      for (std::size_t rank = 0; rank < ranks_; ++rank) {
        call("post", {.rank = rank, .target = origins[rank]});
        call("start", {.rank = rank, .target = targets[rank]});
        operations(rank, targets[rank]);
        call("complete", {rank});
        call(coin() ? "test" : "wait", {rank});
      }
      end_epoch();
      if (!options_.has_early_posts) barrier();
    }
  }

  void lock_phase() {
    if (!is_ordered_) barrier();
    const std::size_t favourite = up_to(ranks_ - 1);
    for (std::size_t rank = 0; rank < ranks_; ++rank) {
      for (int locks = between(1, 2); locks > 0; --locks) {
        const Step lock{
            .rank = rank, .target = up_to(2) < 2 ? favourite : up_to(ranks_ - 1), .value = up_to(2) != 0};
        call("lock", lock);
        for (int tries = between(1, 2); tries > 0; --tries) try_operation(rank, lock.target, lock.value != 0);
        call("unlock", lock);
      }
    }
    end_epoch();
  }

  void lock_all_phase() {
    if (!is_ordered_) barrier();
    for (std::size_t rank = 0; rank < ranks_; ++rank) call("lock_all", {rank});
    for (int rounds = between(1, 2); rounds > 0; --rounds) {
      for (std::size_t rank = 0; rank < ranks_; ++rank) {
        operations(rank, everyone(), false);
        if (rounds == 1 || coin()) {
          call(rounds == 1 ? "unlock_all" : "flush_all", {rank});
          continue;
        }
        for (std::size_t target = 0; target < ranks_; ++target)
          call("flush", {.rank = rank, .target = target});
      }
      end_epoch();
      if (rounds > 1) barrier();
    }
  }

  const WindowPlanOptions& options_;
  std::size_t ranks_;
  Flavour flavour_;
  CellType type_;
  model::WindowModel cells_;
  std::vector<model::rma::Epochs> epochs_;
  std::vector<std::size_t> next_slot_;
  /// Of this epoch: the number of an access, and the step that will check what it found.
  std::vector<std::pair<std::size_t, Step>> fetches_;
  /// Every rank's local steps so far come before whatever any rank does next.
  bool is_ordered_ = false;
  std::vector<std::string> words_;
};

}  // namespace

RunOptions any_window_plan(const WindowPlanOptions& options) {
  return {.ranks = options.ranks, .arguments = Planner(options).plan(), .seed = any_seed()};
}

}  // namespace shmcheck::properties
