// The epochs that one process has open on one window, and which calls they allow (MPI 4.1, section 12.5).
// Only what the process can tell by itself; rules between processes need their clocks.
#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <string_view>

#include "shmcheck/model/records/job.hpp"

namespace shmcheck::model::rma {

/// Ranks in the window's group.
using Group = std::bitset<max_ranks>;

enum class CallKind : std::uint8_t {
  /// A put, get or accumulate of any kind.
  Operation,
  /// The same with a request. The standard wants a passive epoch, but programs rely on a fence epoch too.
  RequestOperation,
  Fence,
  Post,
  Start,
  Complete,
  /// Also a test that succeeds. One that fails is checked as a wait, and not applied.
  Wait,
  Lock,
  Unlock,
  LockAll,
  UnlockAll,
  /// Both stand for their local forms too.
  Flush,
  FlushAll,
  Sync,
  /// Also `MPI_Finalize`, for a window that is still there.
  Free,
};

/// A call aimed at `MPI_PROC_NULL` is no call.
struct EpochCall {
  CallKind kind = CallKind::Operation;
  /// Of an operation, lock, unlock or flush.
  std::uint32_t target = 0;
  /// Of a post or start.
  Group group;
  /// Of a fence: `MPI_MODE_NOPRECEDE` and `MPI_MODE_NOSUCCEED`.
  bool no_precede = false;
  bool no_succeed = false;
};

enum class EpochKind : std::uint8_t { Fence, Start, Post, Lock, LockAll };

/// Each is of the error class `MPI_ERR_RMA_SYNC`.
struct Misuse {
  /// Completes a sentence that begins with the call's name.
  std::string_view reason;
  /// The open epoch that stands in the way, if one does.
  std::optional<EpochKind> obstacle;
};

class Epochs {
 public:
  explicit Epochs(std::uint32_t own_rank) : own_rank_(own_rank) {}

  [[nodiscard]] std::optional<Misuse> misuse(const EpochCall& call) const;
  /// `call` is no misuse.
  void apply(const EpochCall& call);

  /// The epoch that an operation on `target` would belong to.
  [[nodiscard]] std::optional<EpochKind> access_to(std::uint32_t target) const;

  [[nodiscard]] const std::optional<Group>& started() const { return started_; }
  [[nodiscard]] const std::optional<Group>& posted() const { return posted_; }
  [[nodiscard]] const Group& locked() const { return locked_; }

 private:
  /// A fence opens an epoch only if operations follow.
  enum class Fence : std::uint8_t { None, Offered, Used };

  [[nodiscard]] bool is_passive() const { return all_locked_ || locked_.any(); }
  [[nodiscard]] std::optional<Misuse> open_access() const;
  [[nodiscard]] std::optional<Misuse> open_exposure() const;
  [[nodiscard]] std::optional<Misuse> misuse_of_operation(const EpochCall& call) const;
  [[nodiscard]] std::optional<Misuse> misuse_of_lock(std::uint32_t target) const;

  std::uint32_t own_rank_;
  Fence fence_ = Fence::None;
  std::optional<Group> started_;
  std::optional<Group> posted_;
  Group locked_;
  bool all_locked_ = false;
};

}  // namespace shmcheck::model::rma
