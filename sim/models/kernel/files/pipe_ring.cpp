#include "shmcheck/sim/models/kernel/files/pipe_ring.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace shmcheck::sim::files {
namespace {

constexpr std::uint16_t ring_pages = 16;

/// The interned value is this, followed by the unread bytes.
struct Pages {
  std::uint16_t count = 0;
  /// How much of the first page has been read.
  std::uint16_t taken = 0;
  /// How much has been written to each page, oldest first.
  std::array<std::uint16_t, ring_pages> filled{};
};

Pages pages_of(Value ring) { return ring == 0 ? Pages{} : interned_as<Pages>(ring).front(); }
Bytes unread_in(Value ring) { return ring == 0 ? Bytes{} : interned(ring).subspan(sizeof(Pages)); }

Value ring_of(const Pages& pages, Bytes first, Bytes second = {}) {
  if (pages.count == 0) return 0;
  const std::span<std::byte> all = arena_array<std::byte>(sizeof pages + first.size() + second.size());
  std::memcpy(all.data(), &pages, sizeof pages);
  std::ranges::copy(second, std::ranges::copy(first, all.begin() + sizeof pages).out);
  return intern(all);
}

}  // namespace

RingChange take_from_ring(Value ring, std::size_t limit) {
  const Bytes unread = unread_in(ring);
  const std::size_t count = std::min(limit, unread.size());
  Pages pages = pages_of(ring);
  std::size_t taken = pages.taken + count;
  for (; pages.count != 0 && taken >= pages.filled.front(); --pages.count) {
    taken -= pages.filled.front();
    *std::shift_left(pages.filled.begin(), pages.filled.end(), 1) = 0;
  }
  pages.taken = static_cast<std::uint16_t>(taken);
  return {ring_of(pages, unread.subspan(count)), unread.first(count)};
}

RingChange add_to_ring(Value ring, Bytes bytes, bool may_share_page) {
  Pages pages = pages_of(ring);
  std::size_t count = 0;
  // What is left over beyond whole pages goes first, into the last page, if all of it fits there.
  const std::size_t odd = bytes.size() % page_bytes;
  if (may_share_page && pages.count != 0 && pages.filled[pages.count - 1] + odd <= page_bytes) {
    pages.filled[pages.count - 1] += static_cast<std::uint16_t>(odd);
    count = odd;
  }
  while (count < bytes.size() && pages.count < ring_pages) {
    const std::size_t part = std::min<std::size_t>(page_bytes, bytes.size() - count);
    pages.filled[pages.count++] = static_cast<std::uint16_t>(part);
    count += part;
  }
  return {count == 0 ? ring : ring_of(pages, unread_in(ring), bytes.first(count)), bytes.first(count)};
}

std::size_t bytes_in_ring(Value ring) { return unread_in(ring).size(); }
bool has_free_page(Value ring) { return pages_of(ring).count < ring_pages; }

}  // namespace shmcheck::sim::files
