#include "shmcheck/sim/run/recording/write_map.hpp"

#include <algorithm>
#include <functional>

namespace shmcheck::sim {

void WriteMap::split_at(std::uint64_t byte) {
  const auto run = runs_.upper_bound(byte);
  if (run == runs_.end() || run->second.begin >= byte) return;
  runs_.emplace_hint(run, byte, run->second);
  run->second.begin = byte;
}

void WriteMap::set(AddressRange bytes, const Steps& steps) {
  if (bytes.begin == bytes.end) return;
  split_at(bytes.begin);
  split_at(bytes.end);
  runs_.erase(runs_.upper_bound(bytes.begin), runs_.upper_bound(bytes.end));
  if (!steps.empty()) runs_.emplace(bytes.end, Run{bytes.begin, steps});
}

WriteMap::Steps WriteMap::writers_of(AddressRange bytes) const {
  constexpr std::size_t most_writers = 8;
  Steps writers;
  for (auto run = runs_.upper_bound(bytes.begin);
       run != runs_.end() && run->second.begin < bytes.end && writers.size() < most_writers; ++run) {
    for (const std::uint32_t step : run->second.steps) {
      if (writers.size() < most_writers && std::ranges::count(writers, step) == 0) writers.push_back(step);
    }
  }
  std::ranges::sort(writers, std::greater());
  return writers;
}

}  // namespace shmcheck::sim
