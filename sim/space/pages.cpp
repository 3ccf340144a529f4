#include "shmcheck/sim/space/pages.hpp"

#include <sys/mman.h>

#include <cerrno>
#include <cstring>
#include <system_error>

#include "shmcheck/sim/space/host_limits.hpp"
#include "shmcheck/sim/space/layout.hpp"

namespace shmcheck::sim {

Pages::Pages(std::uint64_t address, std::uint64_t bytes, int protection)
    : begin_(address), end_(address), protection_(protection) {
  map_up_to(address + bytes);
}

Pages::~Pages() { munmap(layout::pointer(begin_), end_ - begin_); }

void Pages::grow(std::uint64_t end) { map_up_to(layout::round_up(end, layout::mib)); }

void Pages::map_up_to(std::uint64_t end) {
  constexpr int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
  if (mmap(layout::pointer(end_), end - end_, protection_, flags, -1, 0) == MAP_FAILED) {
    if (errno != EEXIST) exit_for_lack_of_memory(errno);
    throw std::system_error(errno, std::generic_category(), "cannot reserve the simulator's address space");
  }
  end_ = end;
}

void refill_private(std::uint64_t address, std::uint64_t bytes, int byte) {
  if (bytes <= 512 * layout::kib) {
    std::memset(layout::pointer(address), byte, bytes);
    return;
  }
  const std::uint64_t first_page = layout::round_up(address, page_bytes);
  const std::uint64_t pages_end = (address + bytes) / page_bytes * page_bytes;
  std::memset(layout::pointer(address), byte, first_page - address);
  madvise(layout::pointer(first_page), pages_end - first_page, MADV_DONTNEED);
  std::memset(layout::pointer(pages_end), byte, address + bytes - pages_end);
}

}  // namespace shmcheck::sim
