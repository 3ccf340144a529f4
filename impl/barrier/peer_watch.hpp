// Tells which processes of a group have ended. A pidfd, unlike `kill(pid, 0)`, is not fooled by a zombie.
#pragma once

#include <poll.h>
#include <sys/types.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <utility>

#include "shmcheck/impl/base/heap_array.hpp"
#include "shmcheck/impl/base/result.hpp"

namespace shmcheck {

struct Member {
  /// Its rank in the job, by which errors name it.
  int rank = 0;
  pid_t pid = 0;
};

class PeerWatch {
 public:
  /// Watches every member but `self`, an index into `members`. One that has already been reaped is an
  /// error, so no member may exit normally until all have opened their watch.
  static Result<PeerWatch> open(std::span<const Member> members, std::size_t self);

  PeerWatch(PeerWatch&&) noexcept = default;
  PeerWatch& operator=(PeerWatch&&) noexcept = default;
  ~PeerWatch();

  [[nodiscard]] std::size_t size() const { return ranks_.size(); }
  [[nodiscard]] std::size_t self() const { return self_; }
  [[nodiscard]] int rank(std::size_t index) const { return ranks_[index]; }

  /// The highest index of a member that has ended and for which `matters(index)` holds. Never waits.
  Result<std::optional<std::size_t>> find_ended(auto matters) {
    std::optional<std::size_t> found;
    // The answers go to the stack, so that a waiting loop changes nothing by asking.
    std::array<pollfd, 32> room{};
    for (std::size_t first = 0; first < size(); first += room.size()) {
      const std::span<pollfd> batch = std::span(room).first(std::min(room.size(), size() - first));
      if (const Result<void> polled = poll_from(first, batch); !polled) return polled.error();
      for (std::size_t offset = 0; offset < batch.size(); ++offset) {
        if (batch[offset].revents != 0 && matters(first + offset)) found = first + offset;
      }
    }
    return found;
  }

 private:
  PeerWatch(HeapArray<int> ranks, HeapArray<pollfd> pidfds, std::size_t self);
  Result<void> poll_from(std::size_t first, std::span<pollfd> batch) const;

  HeapArray<int> ranks_;
  HeapArray<pollfd> pidfds_;
  std::size_t self_;
};

/// The error that says that a rank has ended.
Error rank_ended(std::string_view call, int rank);

}  // namespace shmcheck
