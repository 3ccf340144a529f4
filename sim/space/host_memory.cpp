#include "shmcheck/sim/space/host_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "shmcheck/sim/base/unset_pattern.hpp"
#include "shmcheck/sim/space/host_limits.hpp"
#include "shmcheck/sim/space/layout.hpp"
#include "shmcheck/sim/space/pages.hpp"

namespace shmcheck::sim {
namespace {

HostMemory::Backed refusal() {
  if (is_limit_set_for(errno)) exit_for_lack_of_memory(errno);
  return HostMemory::Backed::Refused;
}

}  // namespace

HostMemory::~HostMemory() {
  if (pattern_file_ >= 0) close(pattern_file_);
  for (const AddressRange range : reserved_) munmap(layout::pointer(range.begin), range.end - range.begin);
}

bool HostMemory::has_backing(const Backing& wanted) const {
  const auto first = std::ranges::partition_point(
      backings_, [&](const Backing& each) { return each.range.end <= wanted.range.begin; });
  return first != backings_.end() && first->range.begin == wanted.range.begin &&
         first->range.end == wanted.range.end && first->file == wanted.file && first->offset == wanted.offset;
}

void HostMemory::note_backing(const Backing& added) {
  const auto first = std::ranges::partition_point(
      backings_, [&](const Backing& each) { return each.range.end <= added.range.begin; });
  const auto last = std::find_if(first, backings_.end(),
                                 [&](const Backing& each) { return each.range.begin >= added.range.end; });
  backings_.insert(backings_.erase(first, last), added);
}

HostMemory::Backed HostMemory::back(AddressRange range, int file, std::uint64_t offset) {
  if (has_backing({range, file, offset})) {
    if (file < 0) zero_private(range.begin, range.end - range.begin);
    return Backed::AsBefore;
  }
  const int flags = MAP_FIXED | MAP_NORESERVE | (file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED);
  if (mmap(layout::pointer(range.begin), range.end - range.begin, PROT_READ | PROT_WRITE, flags, file,
           static_cast<off_t>(offset)) == MAP_FAILED) {
    return refusal();
  }
  note_backing({range, file, offset});
  return Backed::Anew;
}

bool HostMemory::grow_pattern_file(std::uint64_t bytes) {
  if (pattern_file_ < 0) pattern_file_ = memfd_create("pattern", MFD_CLOEXEC);
  if (bytes <= pattern_bytes_) return true;
  const std::vector<unsigned char> more(bytes - pattern_bytes_, unset_byte);
  // A write past `ulimit -f` is only short, while this fails.
  if (ftruncate(pattern_file_, static_cast<off_t>(bytes)) != 0) return false;
  if (write(pattern_file_, more.data(), more.size()) != static_cast<ssize_t>(more.size())) return false;
  pattern_bytes_ = bytes;
  return true;
}

HostMemory::Backed HostMemory::back_with_pattern(AddressRange range) {
  const std::uint64_t bytes = range.end - range.begin;
  if (pattern_file_ >= 0 && has_backing({range, pattern_file_, 0})) {
    refill_private(range.begin, bytes, unset_byte);
    return Backed::AsBefore;
  }
  // One file is mapped many times over, but not so many that the host runs out of mappings.
  constexpr std::uint64_t most_tiles = 1024;
  const std::uint64_t tile =
      std::max(std::min(bytes, layout::mib), layout::round_up(bytes / most_tiles, page_bytes));
  if (!grow_pattern_file(tile)) return refusal();
  for (std::uint64_t next = range.begin; next < range.end; next += tile) {
    if (mmap(layout::pointer(next), std::min(tile, range.end - next), PROT_READ | PROT_WRITE,
             MAP_FIXED | MAP_NORESERVE | MAP_PRIVATE, pattern_file_, 0) == MAP_FAILED) {
      return refusal();
    }
  }
  note_backing({range, pattern_file_, 0});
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
    if (is_taken && is_limit_set_for(errno)) exit_for_lack_of_memory(errno);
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
