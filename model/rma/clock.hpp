// Vector clocks for the ordering that MPI guarantees, which is less than any implementation gives.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory_resource>
#include <vector>

#include "shmcheck/model/graph/event.hpp"

namespace shmcheck::model::rma {

/// A moment of one thread. The default one never comes.
struct Stamp {
  ThreadId thread = 0;
  std::uint32_t tick = none;

  bool operator==(const Stamp&) const = default;
};

/// The moments that are guaranteed to lie in the past. A copy uses its original's memory resource.
class Clock {
 public:
  explicit Clock(std::pmr::memory_resource* memory) : entries_(memory) {}
  Clock(const Clock& other) : entries_(other.entries_, other.entries_.get_allocator()) {}
  Clock(Clock&&) noexcept = default;
  Clock& operator=(const Clock&) = default;
  ~Clock() = default;

  [[nodiscard]] Stamp now(ThreadId thread) const { return {thread, entry(thread).tick}; }
  [[nodiscard]] bool knows(Stamp stamp) const { return stamp.tick <= entry(stamp.thread).tick; }
  /// Whether a store made then has since been copied to the public window, in the standard's terms.
  [[nodiscard]] bool knows_public(Stamp stamp) const { return stamp.tick <= entry(stamp.thread).public_tick; }

  [[nodiscard]] bool includes(const Clock& other) const {
    for (ThreadId thread = 0; thread < other.entries_.size(); ++thread) {
      if (!knows(other.now(thread))) return false;
    }
    return true;
  }

  void tick(ThreadId thread) { ++grown(thread).tick; }
  /// The thread's stores that this clock knows are now public.
  void make_public(ThreadId thread) { grown(thread).public_tick = entry(thread).tick; }

  void join(const Clock& other) {
    if (entries_.size() < other.entries_.size()) entries_.resize(other.entries_.size());
    std::ranges::transform(other.entries_, entries_, entries_.begin(), [](Entry one, Entry two) {
      return Entry{std::max(one.tick, two.tick), std::max(one.public_tick, two.public_tick)};
    });
  }

 private:
  struct Entry {
    std::uint32_t tick = 0;
    std::uint32_t public_tick = 0;
  };

  [[nodiscard]] Entry entry(ThreadId thread) const {
    return thread < entries_.size() ? entries_[thread] : Entry{};
  }

  Entry& grown(ThreadId thread) {
    if (entries_.size() <= thread) entries_.resize(thread + 1);
    return entries_[thread];
  }

  std::pmr::vector<Entry> entries_;
};

}  // namespace shmcheck::model::rma
