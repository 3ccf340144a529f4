#include "shmcheck/sim/space/shared_store.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <system_error>

namespace shmcheck::sim {
namespace {

/// Up to this size, handling all of an extent is quicker than asking which pages are in use.
constexpr std::uint64_t dense_bytes = 64 * layout::kib;

}  // namespace

SharedStore::SharedStore() : file_(memfd_create("shmcheck", MFD_CLOEXEC)) {
  if (file_ < 0 || ftruncate(file_, most_extents * max_object_bytes) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make the simulator's shared memory");
  }
}

SharedStore::~SharedStore() {
  for (const Extent& extent : extents_) munmap(extent.bytes, max_object_bytes);
  close(file_);
}

void SharedStore::save(UndoLog& log) {
  for (std::size_t extent = 0; extent < extents_in_use_; ++extent)
    for_each_data(extent, 0, [&](std::span<std::byte> data) { log.save_bytes(data.data(), data.size()); });
  log.on_undo(*this, std::span<const Extent>(extents_).first(extents_in_use_),
              [](SharedStore& store, std::span<const Extent> saved) { store.rewind(saved); });
}

std::uint64_t SharedStore::bytes_to_save() {
  std::uint64_t bytes = 0;
  for (std::size_t extent = 0; extent < extents_in_use_; ++extent)
    for_each_data(extent, 0, [&](std::span<std::byte> data) { bytes += data.size(); });
  return bytes;
}

// Zeroes what the undo log will not overwrite; the log restores the saved bytes after this call.
void SharedStore::rewind(std::span<const Extent> earlier) {
  for (std::size_t extent = 0; extent < extents_in_use_; ++extent) {
    const Extent before = extent < earlier.size() ? earlier[extent] : Extent{extents_[extent].bytes};
    zero(extent, before.used_bytes <= dense_bytes ? before.used_bytes : 0);
    extents_[extent] = before;
  }
  extents_in_use_ = static_cast<std::uint32_t>(earlier.size());
}

std::uint32_t SharedStore::add_extent() {
  if (extents_in_use_ == extents_.size()) {
    void* view = mmap(nullptr, max_object_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, file_,
                      static_cast<off_t>(file_offset(extents_in_use_)));
    if (view == MAP_FAILED) return model::none;
    extents_.push_back({static_cast<std::byte*>(view)});
  }
  return extents_in_use_++;
}

void SharedStore::use(std::uint32_t extent, std::uint64_t end) {
  extents_[extent].used_bytes = std::max(extents_[extent].used_bytes, end);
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
  const std::span<std::byte> used(extents_[extent].bytes, extents_[extent].used_bytes);
  if (from >= used.size()) return;
  if (used.size() <= dense_bytes) return visit(used.subspan(from));
  const int saved_errno = errno;
  const auto start = static_cast<off_t>(extent * max_object_bytes);
  const off_t end = start + std::ssize(used);
  for (off_t hole = start + static_cast<off_t>(from); hole < end;) {
    const off_t data = lseek(file_, hole, SEEK_DATA);
    if (data < 0 || data >= end) break;
    hole = std::min(lseek(file_, data, SEEK_HOLE), end);
    visit(used.subspan(data - start, hole - data));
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
      fallocate(file_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                static_cast<off_t>(extent * max_object_bytes) + (data.data() - extents_[extent].bytes),
                std::ssize(data));
    }
  });
}

}  // namespace shmcheck::sim
