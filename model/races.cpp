#include "shmcheck/model/races.hpp"

namespace shmcheck::model {
namespace {

bool conflict(const WordAccess& one, const WordAccess& other) {
  return (one.writes || other.writes) && (one.atomic_size == 0 || one.atomic_size != other.atomic_size);
}

/// Whether everything that conflicts with `earlier` conflicts with `later` too.
bool covers(const WordAccess& later, const WordAccess& earlier) {
  return (later.writes || !earlier.writes) &&
         (!later.excused || (earlier.excused && earlier.note == later.note)) &&
         (later.atomic_size == 0 || later.atomic_size == earlier.atomic_size);
}

}  // namespace

bool AccessHistories::excuses(const WordAccess& earlier, const WordAccess& later) {
  if (earlier.excused) excused_notes.insert(earlier.note);
  if (later.excused) excused_notes.insert(later.note);
  return earlier.excused || later.excused;
}

const WordAccess* AccessHistories::add(std::uint32_t& history, const WordAccess& access,
                                       std::span<const std::uint32_t> clock) {
  for (std::uint32_t* link = &history; *link != none;) {
    const std::uint32_t index = *link;
    Entry& entry = entries_[index];
    WordAccess& earlier = entry.access;
    if ((earlier.bytes & access.bytes) != 0) {
      const bool ordered = earlier.thread == access.thread || clock[earlier.thread] > earlier.epoch;
      if (!ordered && conflict(earlier, access) && !excuses(earlier, access)) return &earlier;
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
  return nullptr;
}

}  // namespace shmcheck::model
