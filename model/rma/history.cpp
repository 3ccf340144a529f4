// Splits and merges runs of bytes, so that each has one list of the accesses that can still race.
#include "shmcheck/model/rma/history.hpp"

#include <span>
#include <utility>

namespace shmcheck::model::rma {

// A loop mostly walks through a few arrays at once.
History::Runs::iterator History::first_after(std::uint64_t byte) const {
  for (const Lookup& lookup : recent_) {
    if (lookup.bytes.begin <= byte && byte < lookup.bytes.end) return lookup.run;
  }
  const auto run = runs_.upper_bound(byte);
  const Bytes alike{run == runs_.begin() ? 0 : std::prev(run)->bytes.end,
                    run == runs_.end() ? UINT64_MAX : run->bytes.end};
  recent_[lookups_++ % recent_.size()] = {alike, run};
  return run;
}

std::optional<Race> History::find_race(Bytes bytes, const Access& access, const Past& past) const {
  for (auto run = first_after(bytes.begin); run != runs_.end() && run->bytes.begin < bytes.end; ++run) {
    for (const Access& earlier : run->accesses) {
      if (const auto found = hazard(earlier, access, past))
        return Race{&earlier, *found, std::max(bytes.begin, run->bytes.begin)};
    }
    if (run->bytes.end >= bytes.end) break;
  }
  return std::nullopt;
}

void History::add(Bytes bytes, const Access& access, const Past& past) {
  auto run = first_after(bytes.begin);
  if (extend_previous(run, bytes, access, past)) return;
  recent_ = {};
  for (std::uint64_t next = bytes.begin; next < bytes.end; next = (run++)->bytes.end) {
    if (run == runs_.end() || run->bytes.begin > next) {
      const std::uint64_t end = run == runs_.end() ? bytes.end : std::min(bytes.end, run->bytes.begin);
      run = runs_.insert(run, Run{{next, end}, std::pmr::vector<Access>(runs_.get_allocator())});
    }
    if (std::ranges::find(run->accesses, access) != run->accesses.end()) continue;
    if (run->bytes.begin < next) split(run, next);
    if (run->bytes.end > bytes.end) run = split(run, bytes.end);
    std::erase_if(run->accesses, [&](const Access& earlier) { return supersedes(access, earlier, past); });
    run->accesses.push_back(access);
    merge_with_previous(run);
  }
  if (run != runs_.end()) merge_with_previous(run);
}

std::size_t History::size() const {
  std::size_t count = 0;
  for (const Run& run : runs_) count += run.accesses.size();
  return count;
}

bool History::extend_previous(Runs::iterator run, Bytes bytes, const Access& access, const Past& past) {
  const bool is_new = run == runs_.end() || run->bytes.begin > bytes.end;
  if (run == runs_.begin() || (!is_new && (run->bytes.begin != bytes.begin || run->bytes.end <= bytes.end)))
    return false;
  const Run& previous = *std::prev(run);
  if (previous.bytes.end != bytes.begin || previous.accesses.back() != access) return false;
  std::size_t kept = 0;
  for (const Access& earlier : is_new ? std::span<const Access>() : run->accesses) {
    if (supersedes(access, earlier, past)) continue;
    if (kept == previous.accesses.size() || previous.accesses[kept++] != earlier) return false;
  }
  if (kept + 1 != previous.accesses.size()) return false;
  previous.bytes.end = bytes.end;
  for (Lookup& lookup : recent_) {
    if (lookup.run == run && lookup.bytes.end != 0) lookup.bytes.begin = bytes.end;
  }
  if (!is_new) run->bytes.begin = bytes.end;
  return true;
}

History::Runs::iterator History::split(Runs::iterator run, std::uint64_t end) {
  return runs_.insert(
      run, Run{{std::exchange(run->bytes.begin, end), end}, {run->accesses, runs_.get_allocator()}});
}

void History::merge_with_previous(Runs::iterator run) {
  if (run == runs_.begin()) return;
  const auto previous = std::prev(run);
  if (previous->bytes.end != run->bytes.begin || previous->accesses != run->accesses) return;
  run->bytes.begin = previous->bytes.begin;
  runs_.erase(previous);
}

}  // namespace shmcheck::model::rma
