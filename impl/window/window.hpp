// Memory of each member of a team, which the others read and write without its taking part: MPI's window.
// A wrong call returns an error and changes nothing. docs/windows.md has the rules and the codes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "shmcheck/impl/window/courier.hpp"
#include "shmcheck/impl/window/locks.hpp"

namespace shmcheck {

enum class WindowKind : std::uint8_t {
  /// Over the caller's own memory, which is reached by messages.
  Created,
  /// In a segment, which is reached by loads and stores.
  Allocated,
  /// As `Created`, over what each member attaches. A displacement is an address.
  Dynamic,
  /// As `Allocated`, and each member's memory starts where that of the one before ends.
  Shared,
};

struct WindowOptions {
  /// The same in every member.
  WindowKind kind = WindowKind::Allocated;
  /// Only for `Created`.
  void* base = nullptr;
  std::int64_t bytes = 0;
  /// What displacements into this member's memory are multiplied by.
  std::int64_t unit_bytes = 1;
};

/// Part of a member's memory.
struct Target {
  int member = 0;
  std::int64_t displacement = 0;
  Layout layout;
};

struct FenceOptions {
  /// The caller has made no operation since the last fence.
  bool ends_nothing = false;
  /// It will make none before the next.
  bool starts_nothing = false;
};

/// Stands for the operations on one target up to some moment.
struct WindowRequest {
  int member = 0;
  std::uint64_t answers = 0;
};

/// For one thread at a time, like its endpoint.
class Window {
 public:
  /// Collective. No operation reaches a member before it is ready, and if one member fails, all do.
  static Result<std::unique_ptr<Window>> create(Team& team, const WindowOptions& options);
  /// Collective, and needs the caller's epochs closed. Resets `window` unless it fails.
  static Result<void> free(std::unique_ptr<Window>& window);
  /// Without `free` the endpoint gives up, so that no peer waits for ever.
  ~Window();

  [[nodiscard]] const Team& team() const { return *team_; }
  [[nodiscard]] WindowKind kind() const { return kind_; }
  [[nodiscard]] std::int64_t unit_bytes(int member) const { return peers_[member].part.unit_bytes; }
  /// A member's memory, if this process can address it; otherwise nothing.
  [[nodiscard]] std::span<std::byte> memory(int member) const;
  /// Between `post` and the end of its wait.
  [[nodiscard]] bool is_exposed() const { return is_exposed_; }
  [[nodiscard]] bool has_open_epoch() const { return is_accessing() || is_exposed_; }

  /// Only for a dynamic window.
  Result<void> attach(std::span<std::byte> memory);
  Result<void> detach(const void* base);

  // Operations. Each needs an access epoch on its target, and the receiving side may be the longer one.

  Result<void> put(const Source& origin, const Target& target);
  Result<void> get(const Sink& result, const Target& target);
  Result<void> accumulate(const Source& origin, const Target& target, Element element, Operator op);
  /// With `Operator::None`, `origin` is ignored.
  Result<void> get_accumulate(const Source& origin, const Sink& result, const Target& target, Element element,
                              Operator op);
  /// On one integer, `Bool` or `Byte`.
  Result<void> compare_and_swap(const void* desired, const void* expected, void* result, int member,
                                std::int64_t displacement, Element element);

  /// Makes one of these operations, whose target is `member`, in an epoch of a lock or a fence.
  Result<WindowRequest> request(int member, Callback<Result<void>()> operation);
  /// Whether it is complete at the origin. Makes no progress.
  [[nodiscard]] bool is_complete(const WindowRequest& request) const;
  Result<void> wait(const WindowRequest& request);

  // Active targets.

  Result<void> fence(const FenceOptions& options = {});
  Result<void> post(std::span<const int> origins);
  /// Waits for the post of each target.
  Result<void> start(std::span<const int> targets);
  Result<void> complete();
  Result<void> wait();
  Result<bool> test();

  // Passive targets. With `is_uncontended` the caller promises that no lock conflicts, and none is taken.

  Result<void> lock(LockKind kind, int member, bool is_uncontended = false);
  Result<void> unlock(int member);
  Result<void> lock_all(bool is_uncontended = false);
  Result<void> unlock_all();
  Result<void> flush(int member);
  Result<void> flush_all();
  Result<void> flush_local(int member);
  Result<void> flush_local_all();
  /// Orders the caller's own loads and stores with operations.
  Result<void> sync();

 private:
  struct Part {
    /// In this process if the window is in a segment, otherwise in the member's.
    std::uintptr_t base = 0;
    std::int64_t bytes = 0;
    std::int64_t unit_bytes = 1;
    WindowKind kind = WindowKind::Created;

    /// The address of a displacement, if the bytes from `begin` to `end` after it are all within.
    [[nodiscard]] std::optional<std::uintptr_t> find(std::int64_t displacement, std::int64_t begin,
                                                     std::int64_t end) const {
      std::int64_t offset = 0;
      if (displacement < 0 || __builtin_mul_overflow(displacement, unit_bytes, &offset) || begin < -offset ||
          end > bytes - offset)
        return std::nullopt;
      return base + offset;
    }
  };
  struct Peer {
    Part part;
    std::optional<LockKind> lock;
    bool is_lock_taken = false;
    bool is_started = false;
    bool is_posted = false;
    /// Epochs, ever.
    std::uint64_t starts = 0;
    std::uint64_t posts = 0;
  };
  /// What one member tells another.
  struct Notices {
    Signal posts;
    Signal completions;
    /// `Courier::sent` at the last completion.
    std::uint64_t sent;
  };
  /// In the team's shared memory, which begins with the locks.
  struct Offsets {
    std::size_t receipts = 0;
    std::size_t notices = 0;
    std::size_t notices_row_bytes = 0;
    std::size_t parts = 0;
  };
  enum class Access : std::uint8_t { None, AfterFence, Fenced, Started, Locked, LockedAll };
  enum class Completion : std::uint8_t { AtOrigin, AtTarget };

  explicit Window(WindowKind kind) : kind_(kind) {}
  Result<void> reserve(int members);
  Result<void> join(Team& parent, const WindowOptions& options);
  [[nodiscard]] bool is_in_segment() const {
    return kind_ == WindowKind::Allocated || kind_ == WindowKind::Shared;
  }
  [[nodiscard]] Offsets offsets() const;
  [[nodiscard]] Locks locks() const { return {*team_, team_->shared_memory()}; }
  [[nodiscard]] Notices& notices(int from, int to) const;

  [[nodiscard]] bool has_member(int member) const { return static_cast<std::size_t>(member) < peers_.size(); }
  [[nodiscard]] Error refusal_of(std::string_view call, int member) const;
  /// Also fails if the window has.
  Result<void> check_member(std::string_view call, int member) const {
    return status_ && has_member(member) ? Result<void>() : refusal_of(call, member);
  }
  Result<void> check_passive(std::string_view call, std::optional<int> member) const;
  [[nodiscard]] bool is_accessing() const { return access_ != Access::None && access_ != Access::AfterFence; }
  static Error out_of_turn(std::string_view call, std::string_view why);
  const Error& fail(const Error& error);
  Result<void> keep_failure(const Result<void>& outcome) {
    return outcome ? Result<void>() : fail(outcome.error());
  }
  Result<void> await(std::string_view call, Endpoint::Condition condition);
  Result<void> synchronise(std::string_view call, Endpoint::Condition condition);

  bool enter_epoch(int member);
  std::byte* enter_plain_copy(const Layout& own, const Target& target);
  bool update_at_once(const Source* origin, const Sink* result, const Target& target, const Update& update);
  Result<void> change(std::string_view call, const Source* origin, const Sink* result, const Target& target,
                      const Update& update);
  /// No other process can access the member's memory while this one does.
  [[nodiscard]] bool is_alone_at(int member) const;
  Result<void> issue(std::string_view call, const Source* origin, const Sink* result, const Target& target,
                     const std::optional<Update>& update);
  Result<std::uintptr_t> locate(std::string_view call, const Target& target,
                                const Layout::Reach& reach) const;
  Result<void> carry_out(std::string_view call, const Operation& operation);

  Result<void> finish_operations(std::string_view call, std::optional<int> member, Completion completion);
  Result<void> report_refusals(std::string_view call, std::optional<int> member);
  [[nodiscard]] bool have_origins_completed() const;
  void end_exposure();
  Result<void> take_lock(std::string_view call, LockKind kind, int member, bool is_uncontended);
  void drop_lock(int member);
  Result<void> flush_as(std::string_view call, std::optional<int> member, Completion completion);

  WindowKind kind_;
  std::optional<Team> team_;
  HeapArray<Peer> peers_;
  Regions regions_;
  Courier courier_;
  /// `AfterFence` becomes `Fenced` with the first operation; until then any epoch may begin.
  Access access_ = Access::None;
  int locks_held_ = 0;
  bool is_exposed_ = false;
  bool is_freed_ = false;
  /// A failure that is not the caller's fault is final.
  Result<void> status_;
};

// These are inline, since building their arguments in memory would take most of their time.

/// The usual put or get is one legal copy within a segment. Returns where to or from, or else null.
inline std::byte* Window::enter_plain_copy(const Layout& own, const Target& target) {
  const std::int64_t bytes = own.plain_bytes();
  if (!status_ || !is_in_segment() || !has_member(target.member) || bytes <= 0 ||
      bytes != target.layout.plain_bytes())
    return nullptr;
  const std::optional<std::uintptr_t> address =
      peers_[target.member].part.find(target.displacement, 0, bytes);
  return address && enter_epoch(target.member) ? reinterpret_cast<std::byte*>(*address) : nullptr;
}

inline Result<void> Window::put(const Source& origin, const Target& target) {
  if (std::byte* memory = enter_plain_copy(origin.layout, target)) {
    std::memmove(memory, origin.base, origin.layout.plain_bytes());
    return {};
  }
  return issue("put", &origin, nullptr, target, std::nullopt);
}

inline Result<void> Window::get(const Sink& result, const Target& target) {
  if (const std::byte* memory = enter_plain_copy(result.layout, target)) {
    std::memmove(result.base, memory, result.layout.plain_bytes());
    return {};
  }
  return issue("get", nullptr, &result, target, std::nullopt);
}

}  // namespace shmcheck
