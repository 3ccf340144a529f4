// When two accesses to the same byte race under MPI's rules (MPI 4.1, sections 12.3 and 12.7).
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "shmcheck/model/rma/clock.hpp"
#include "shmcheck/model/rma/epochs.hpp"

namespace shmcheck::model::rma {

/// How an accumulate combines values. Any other number is an operator of its own.
using Operator = std::int32_t;
inline constexpr Operator no_operator = -1;
inline constexpr Operator replace = -2;
inline constexpr Operator compare_and_swap = -3;

/// The moments by which something is complete. To know one of them is enough.
class Completion {
 public:
  explicit Completion(std::pmr::memory_resource* memory) : stamps_(memory) {}

  /// `note` is for the caller, to recognise the first moment by.
  void add(Stamp stamp, std::uint32_t note) {
    if (stamps_.empty()) note_ = note;
    stamps_.push_back(stamp);
  }

  [[nodiscard]] bool is_pending() const { return stamps_.empty(); }
  [[nodiscard]] std::uint32_t note() const { return note_; }
  [[nodiscard]] bool is_known_to(const Clock& clock) const {
    return std::ranges::any_of(stamps_, [&](Stamp stamp) { return clock.knows(stamp); });
  }

 private:
  std::pmr::vector<Stamp> stamps_;
  std::uint32_t note_ = none;
};

/// An MPI call whose accesses go on until it is complete.
struct Operation {
  explicit Operation(std::pmr::memory_resource* memory) : at_origin(memory), at_target(memory) {}

  std::string_view name;
  Completion at_origin;
  Completion at_target;
  /// Empty for a message or a collective, and then the rest means nothing.
  std::optional<EpochKind> epoch;
  /// Any number that tells windows apart.
  std::uint64_t window = 0;
  std::uint32_t target = 0;
  bool has_request = false;
  Operator combines = no_operator;
  /// False under the hint `accumulate_ordering=none`.
  bool keeps_order = true;
};

enum class Side : std::uint8_t {
  /// A load or store of the program.
  Program,
  /// An operation's access to a buffer of its caller.
  Origin,
  /// An operation's access to a window.
  Target,
};

/// What an accumulate treats as one atomic value.
struct Element {
  std::int32_t type = 0;
  /// The position of each value, modulo its size.
  std::uint32_t phase = 0;

  bool operator==(const Element&) const = default;
};

struct Access {
  Side side = Side::Program;
  bool writes = false;
  /// An accumulate, or an atomic or volatile access of the program.
  bool is_atomic = false;
  Element element;
  std::uint32_t process = 0;
  /// Of a load or store.
  Stamp stamp;
  /// Of any other.
  std::shared_ptr<Operation> operation;
  /// For the caller, to recognise the access by.
  std::uint32_t note = none;

  bool operator==(const Access&) const = default;
};

/// What is guaranteed to precede an access.
struct Past {
  const Clock& clock;
  /// Under the strict rules: the clock at which the process last synchronised its copies of a window.
  /// Others' writes must precede that, and others see a store only once it is public.
  const Clock* synchronised = nullptr;
};

/// Why two accesses race.
enum class Hazard : std::uint8_t {
  Unordered,
  /// Of accumulates, which would otherwise be atomic.
  OtherWindow,
  OtherType,
  OtherBoundaries,
  OtherOperator,
  /// Ordered, but under the strict rules `MPI_Win_sync` is missing after the store, or before the later one.
  StoreNotPublic,
  CopyNotUpdated,
};

/// Both touch the same byte. Two loads or stores of one process are left to the language's own rules.
std::optional<Hazard> hazard(const Access& earlier, const Access& later, const Past& past);

/// Whether whatever races with `earlier` from now on also races with `later`. They do not race.
bool supersedes(const Access& later, const Access& earlier, const Past& past);

/// Where the access of an operation ends.
inline const Completion& completion_of(const Access& access) {
  return access.side == Side::Origin ? access.operation->at_origin : access.operation->at_target;
}

}  // namespace shmcheck::model::rma
