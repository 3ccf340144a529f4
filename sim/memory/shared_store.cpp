#include "shmcheck/sim/memory/shared_store.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <system_error>

#include "shmcheck/sim/engine/calls.hpp"
#include "shmcheck/sim/memory/layout.hpp"

namespace shmcheck::sim {
namespace {

constexpr std::uint32_t most_extents = 1024;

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
  const auto in_use = std::span<const Extent>(extents_).first(extents_in_use_);
  log.on_undo(*this, in_use, [](SharedStore& store, std::span<const Extent> saved) { store.rewind(saved); });
  for (const Extent& extent : in_use) log.save_bytes(extent.bytes, extent.used_bytes);
}

std::uint64_t SharedStore::used_bytes() const {
  std::uint64_t bytes = 0;
  for (const Extent& extent : std::span(extents_).first(extents_in_use_)) bytes += extent.used_bytes;
  return bytes;
}

void SharedStore::rewind(std::span<const Extent> earlier) {
  for (std::size_t extent = 0; extent < extents_in_use_; ++extent) {
    const Extent before = extent < earlier.size() ? earlier[extent] : Extent{extents_[extent].bytes};
    zero(extent, before.used_bytes);
    extents_[extent] = before;
  }
  extents_in_use_ = static_cast<std::uint32_t>(earlier.size());
}

void SharedStore::use(SharedObject& object, std::uint64_t end) {
  if (end > max_object_bytes) unsupported("a file or segment of more than 32 GiB");
  if (object.extent == model::none) {
    if (extents_in_use_ == most_extents)
      unsupported(text("more than {} files and segments in one execution", most_extents));
    object.extent = extents_in_use_;
    if (object.extent == extents_.size()) {
      void* view = mmap(nullptr, max_object_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, file_,
                        static_cast<off_t>(file_offset(object)));
      if (view == MAP_FAILED) unsupported("more segments than the host can map");
      extents_.push_back({static_cast<std::byte*>(view)});
    }
    ++extents_in_use_;
  }
  std::uint64_t& used = extents_[object.extent].used_bytes;
  used = std::max(used, end);
}

void SharedStore::cut(const SharedObject& object, std::uint64_t size) {
  zero(object.extent, size);
  ++extents_[object.extent].cuts;
}

void SharedStore::zero(std::size_t extent, std::uint64_t from) {
  if (from >= extents_[extent].used_bytes) return;
  const std::uint64_t bytes = extents_[extent].used_bytes - from;
  if (bytes <= 256 * layout::kib) {
    std::memset(extents_[extent].bytes + from, 0, bytes);
  } else {
    fallocate(file_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
              static_cast<off_t>(extent * max_object_bytes + from), static_cast<off_t>(bytes));
  }
}

}  // namespace shmcheck::sim
