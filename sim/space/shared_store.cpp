#include "shmcheck/sim/space/shared_store.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "shmcheck/sim/space/host_limits.hpp"

namespace shmcheck::sim {
namespace {

/// Up to this size, handling all of an extent is quicker than asking which pages are in use.
constexpr std::uint64_t dense_bytes = 64 * layout::kib;

}  // namespace

SharedStore::~SharedStore() {
  for (const std::span<std::byte> view : views_) munmap(view.data(), view.size());
  for (const File& file : files_) close(file.descriptor);
}

void SharedStore::save(UndoLog& log) {
  for (std::size_t extent = 0; extent < extents_.size(); ++extent)
    for_each_data(extent, 0, [&](std::span<std::byte> data) { log.save_bytes(data.data(), data.size()); });
  log.on_undo(*this, std::span<const Extent>(extents_),
              [](SharedStore& store, std::span<const Extent> saved) { store.rewind(saved); });
}

std::uint64_t SharedStore::bytes_to_save() {
  std::uint64_t bytes = 0;
  for (std::size_t extent = 0; extent < extents_.size(); ++extent)
    for_each_data(extent, 0, [&](std::span<std::byte> data) { bytes += data.size(); });
  return bytes;
}

// Zeroes what the undo log will not overwrite; the log restores the saved bytes after this call.
void SharedStore::rewind(std::span<const Extent> earlier) {
  for (std::size_t extent = 0; extent < extents_.size(); ++extent) {
    const Extent before = extent < earlier.size() ? earlier[extent] : Extent{};
    zero(extent, before.used_bytes <= dense_bytes ? before.used_bytes : 0);
  }
  extents_.assign(earlier.begin(), earlier.end());
}

std::uint32_t SharedStore::add_extent() {
  if (extents_.size() == files_.size()) {
    const int descriptor = memfd_create("shmcheck", MFD_CLOEXEC);
    if (descriptor < 0) exit_for_lack_of_memory(errno);
    files_.push_back({descriptor});
  }
  extents_.emplace_back();
  return static_cast<std::uint32_t>(extents_.size() - 1);
}

void SharedStore::use(std::uint32_t extent, std::uint64_t end) {
  extents_[extent].used_bytes = std::max(extents_[extent].used_bytes, end);
  if (end > files_[extent].size) grow(files_[extent], layout::round_up(end, page_bytes));
}

void SharedStore::grow(File& file, std::uint64_t size) {
  if (ftruncate(file.descriptor, static_cast<off_t>(size)) != 0) exit_for_lack_of_memory(errno);
  file.size = size;
  if (size <= file.view.size()) return;
  const std::uint64_t bytes = std::max({size, 2 * file.view.size(), dense_bytes});
  void* view = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, file.descriptor, 0);
  if (view == MAP_FAILED) exit_for_lack_of_memory(errno);
  file.view = views_.emplace_back(static_cast<std::byte*>(view), bytes);
}

void SharedStore::cut(std::uint32_t extent, std::uint64_t size) {
  zero(extent, size);
  Extent& state = extents_[extent];
  ++state.cuts;
  state.uncut_bytes = std::min(state.uncut_bytes, layout::round_up(size, page_bytes));
}

// lseek(2): on tmpfs, SEEK_DATA and SEEK_HOLE tell which pages have been touched.
void SharedStore::for_each_data(std::size_t extent, std::uint64_t from,
                                FunctionRef<void(std::span<std::byte>)> visit) {
  const std::span<std::byte> used = files_[extent].view.first(extents_[extent].used_bytes);
  if (from >= used.size()) return;
  if (used.size() <= dense_bytes) return visit(used.subspan(from));
  const int saved_errno = errno;
  const int file = files_[extent].descriptor;
  const off_t end = std::ssize(used);
  for (auto hole = static_cast<off_t>(from); hole < end;) {
    const off_t data = lseek(file, hole, SEEK_DATA);
    if (data < 0 || data >= end) break;
    hole = std::min(lseek(file, data, SEEK_HOLE), end);
    visit(used.subspan(data, hole - data));
  }
  errno = saved_errno;
}

// Zeroing a page in place spares the next execution a page fault, but takes time, so the amount is limited.
void SharedStore::zero(std::size_t extent, std::uint64_t from) {
  std::uint64_t bytes_to_keep = 64 * layout::mib;
  for_each_data(extent, from, [&](std::span<std::byte> data) {
    if (data.size() <= bytes_to_keep) {
      bytes_to_keep -= data.size();
      std::memset(data.data(), 0, data.size());
    } else {
      fallocate(files_[extent].descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                data.data() - files_[extent].view.data(), std::ssize(data));
    }
  });
}

}  // namespace shmcheck::sim
