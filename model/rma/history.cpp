#include "shmcheck/model/rma/history.hpp"

namespace shmcheck::model::rma {

std::optional<Race> History::find_race(Bytes bytes, const Access& access, const Past& past) const {
  for (auto run = runs_.upper_bound(bytes.begin); run != runs_.end() && run->second.begin < bytes.end;
       ++run) {
    for (const Access& earlier : run->second.accesses) {
      if (const auto found = hazard(earlier, access, past)) {
        return Race{
            &earlier, *found, {std::max(bytes.begin, run->second.begin), std::min(bytes.end, run->first)}};
      }
    }
  }
  return std::nullopt;
}

void History::add(Bytes bytes, const Access& access, const Past& past) {
  auto run = runs_.upper_bound(bytes.begin);
  for (std::uint64_t next = bytes.begin; next < bytes.end; next = (run++)->first) {
    if (run == runs_.end() || run->second.begin > next) {
      const std::uint64_t end = run == runs_.end() ? bytes.end : std::min(bytes.end, run->second.begin);
      run = runs_.emplace_hint(run, end, Run{next, std::pmr::vector<Access>(runs_.get_allocator())});
    }
    if (std::ranges::find(run->second.accesses, access) != run->second.accesses.end()) continue;
    if (run->second.begin < next) split(run, next);
    if (run->first > bytes.end) run = split(run, bytes.end);
    std::erase_if(run->second.accesses,
                  [&](const Access& earlier) { return supersedes(access, earlier, past); });
    run->second.accesses.push_back(access);
    merge_with_previous(run);
  }
  if (run != runs_.end()) merge_with_previous(run);
}

std::size_t History::size() const {
  std::size_t count = 0;
  for (const auto& [end, run] : runs_) count += run.accesses.size();
  return count;
}

History::Runs::iterator History::split(Runs::iterator run, std::uint64_t end) {
  Run front{run->second.begin, {run->second.accesses, runs_.get_allocator()}};
  run->second.begin = end;
  return runs_.emplace_hint(run, end, std::move(front));
}

void History::merge_with_previous(Runs::iterator run) {
  if (run == runs_.begin()) return;
  const auto previous = std::prev(run);
  if (previous->first != run->second.begin || previous->second.accesses != run->second.accesses) return;
  run->second.begin = previous->second.begin;
  runs_.erase(previous);
}

}  // namespace shmcheck::model::rma
