// Data races, byte by byte: for each 8-byte word, the accesses that a later one could still race with.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "shmcheck/model/graph/event.hpp"

namespace shmcheck::model {

struct WordAccess {
  /// The access happens before every event whose vector clock exceeds this number for `thread`.
  std::uint32_t epoch = 0;
  /// The caller's tag for the access, such as a step of the trace.
  std::uint32_t note = none;
  std::uint16_t thread = 0;
  /// One bit for each byte of the word.
  std::uint8_t bytes = 0;
  /// The size of an atomic access; 0 for a plain one.
  std::uint8_t atomic_size = 0;
  bool writes = false;
  /// Its races do not end the execution, and are told apart by `note`. So it stands in for no other access.
  bool is_tolerated = false;
};

inline bool conflict(const WordAccess& one, const WordAccess& other) {
  return (one.writes || other.writes) && (one.atomic_size == 0 || one.atomic_size != other.atomic_size);
}

/// Whether everything that conflicts with `earlier` conflicts with `later` too.
inline bool covers(const WordAccess& later, const WordAccess& earlier) {
  return (later.writes || !earlier.writes) &&
         (!later.is_tolerated || (earlier.is_tolerated && earlier.note == later.note)) &&
         (later.atomic_size == 0 || later.atomic_size == earlier.atomic_size);
}

/// Holds the histories of all words. A word's history is named by an integer, `none` at first.
class AccessHistories {
 public:
  void clear() {
    entries_.clear();
    unused_ = none;
  }

  /// Adds `access`, made with vector clock `clock`. First calls `on_race` with each unordered earlier access
  /// that it conflicts with. Atomic accesses conflict only if their sizes differ.
  template <class Handler>
  void add(std::uint32_t& history, WordAccess access, std::span<const std::uint32_t> clock, Handler on_race);

  /// A fast path for `add` that needs no vector clock: true if the thread has made a like access before,
  /// which is then updated, and no other thread has accessed the word since.
  bool repeat(std::uint32_t history, const WordAccess& access) {
    for (; history != none && entries_[history].access.thread == access.thread;
         history = entries_[history].next) {
      WordAccess& earlier = entries_[history].access;
      if (earlier.bytes != access.bytes || earlier.writes != access.writes ||
          earlier.atomic_size != access.atomic_size || earlier.is_tolerated)
        continue;
      earlier.epoch = access.epoch;
      earlier.note = access.note;
      return true;
    }
    return false;
  }

  void forget(std::uint32_t& history) {
    while (history != none) {
      const std::uint32_t entry = history;
      history = std::exchange(entries_[entry].next, std::exchange(unused_, entry));
    }
  }

  /// The first access in `history` that `matches`, if any.
  template <class Predicate>
  const WordAccess* find(std::uint32_t history, Predicate matches) const {
    for (std::uint32_t entry = history; entry != none; entry = entries_[entry].next) {
      if (matches(entries_[entry].access)) return &entries_[entry].access;
    }
    return nullptr;
  }

  template <class Visitor>
  void for_each(std::uint32_t history, Visitor visit) const {
    for (; history != none; history = entries_[history].next) visit(entries_[history].access);
  }

  std::size_t used_bytes() const { return entries_.size() * sizeof(Entry); }

  /// Lets a checkpoint save and restore the histories.
  template <class Visitor>
  void visit_members(Visitor visit) {
    visit(entries_);
    visit(unused_);
  }

 private:
  struct Entry {
    WordAccess access;
    std::uint32_t next;
  };

  std::vector<Entry> entries_;
  std::uint32_t unused_ = none;
};

// Inline, so that the access is never put together in memory and then loaded whole, which stalls.
template <class Handler>
[[gnu::always_inline]] inline void AccessHistories::add(std::uint32_t& history, WordAccess access,
                                                        std::span<const std::uint32_t> clock,
                                                        Handler on_race) {
  for (std::uint32_t* link = &history; *link != none;) {
    const std::uint32_t index = *link;
    Entry& entry = entries_[index];
    WordAccess& earlier = entry.access;
    if ((earlier.bytes & access.bytes) != 0) {
      const bool ordered = earlier.thread == access.thread || clock[earlier.thread] > earlier.epoch;
      if (!ordered && conflict(earlier, access)) on_race(earlier);
      if (ordered && covers(access, earlier)) earlier.bytes &= static_cast<std::uint8_t>(~access.bytes);
    }
    if (earlier.bytes != 0) {
      link = &entry.next;
      continue;
    }
    *link = entry.next;
    entry.next = unused_;
    unused_ = index;
  }

  std::uint32_t index = unused_;
  if (index == none) {
    index = static_cast<std::uint32_t>(entries_.size());
    entries_.emplace_back();
  } else {
    unused_ = entries_[index].next;
  }
  entries_[index] = {access, history};
  history = index;
}

}  // namespace shmcheck::model
