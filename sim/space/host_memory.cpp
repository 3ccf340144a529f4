#include "shmcheck/sim/space/host_memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>

#include "shmcheck/sim/space/layout.hpp"
#include "shmcheck/sim/space/pages.hpp"

namespace shmcheck::sim {

HostMemory::~HostMemory() {
  for (const AddressRange range : reserved_) munmap(layout::pointer(range.begin), range.end - range.begin);
}

HostMemory::Backed HostMemory::back(AddressRange range, int file, std::uint64_t offset) {
  const auto first = std::ranges::partition_point(
      backings_, [&](const Backing& each) { return each.range.end <= range.begin; });
  const bool is_there = first != backings_.end() && first->range.begin == range.begin &&
                        first->range.end == range.end && first->file == file && first->offset == offset;
  if (is_there) {
    if (file < 0) zero_private(range.begin, range.end - range.begin);
    return Backed::AsBefore;
  }
  const int flags = MAP_FIXED | MAP_NORESERVE | (file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED);
  if (mmap(layout::pointer(range.begin), range.end - range.begin, PROT_READ | PROT_WRITE, flags, file,
           static_cast<off_t>(offset)) == MAP_FAILED) {
    return Backed::Refused;
  }
  const auto last = std::find_if(first, backings_.end(),
                                 [&](const Backing& each) { return each.range.begin >= range.end; });
  backings_.insert(backings_.erase(first, last), {range, file, offset});
  return Backed::Anew;
}

bool HostMemory::reserve(AddressRange range) {
  while (range.begin < range.end) {
    const auto next = std::ranges::upper_bound(reserved_, range.begin, {}, &AddressRange::end);
    if (next != reserved_.end() && next->begin <= range.begin) {
      range.begin = next->end;
      continue;
    }
    const AddressRange gap{range.begin,
                           next == reserved_.end() ? range.end : std::min(range.end, next->begin)};
    constexpr int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
    const int program_errno = errno;
    const bool is_taken =
        mmap(layout::pointer(gap.begin), gap.end - gap.begin, PROT_NONE, flags, -1, 0) == MAP_FAILED;
    errno = program_errno;
    if (is_taken) return false;
    reserved_.insert(next, gap);
  }
  return true;
}

bool HostMemory::has_reserved(AddressRange range) const {
  const auto next = std::ranges::upper_bound(reserved_, range.begin, {}, &AddressRange::end);
  return next != reserved_.end() && next->begin < range.end;
}

}  // namespace shmcheck::sim
