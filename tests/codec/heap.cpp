// Replaces `malloc` and `free` with wrappers around the C library's own. `new` and `delete` call them too.
#include "heap.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "shmcheck/impl/base/unique_fd.hpp"

extern "C" void* __libc_malloc(std::size_t size);
extern "C" void __libc_free(void* block);

namespace shmcheck::tests {
namespace {

HeapWatch* active_watch = nullptr;

void check_call(bool succeeded, const char* call) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), call);
}

}  // namespace

HeapWatch::HeapWatch(std::size_t failing_allocation) : failing(failing_allocation) { active_watch = this; }
HeapWatch::~HeapWatch() { active_watch = nullptr; }

FoldedMemory::FoldedMemory(std::size_t at_least_bytes) {
  constexpr std::size_t fold_bytes = 8 << 20;
  const std::size_t size = (at_least_bytes / fold_bytes + 1) * fold_bytes;
  void* const start = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  check_call(start != MAP_FAILED, "mmap");
  bytes_ = {static_cast<std::byte*>(start), size};
  const UniqueFd file(memfd_create("folds", MFD_CLOEXEC));
  check_call(file && ftruncate(file.get(), 2 * fold_bytes) == 0, "memfd_create");
  for (std::size_t at = 0; at < size; at += fold_bytes) {
    check_call(mmap(&bytes_[at], fold_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file.get(),
                    at == 0 ? 0 : fold_bytes) != MAP_FAILED,
               "mmap");
  }
}

FoldedMemory::~FoldedMemory() { munmap(bytes_.data(), bytes_.size()); }

}  // namespace shmcheck::tests

extern "C" void* malloc(std::size_t size) noexcept {
  shmcheck::tests::HeapWatch* const watch = shmcheck::tests::active_watch;
  if (watch == nullptr) return __libc_malloc(size);
  if (watch->allocations++ == watch->failing) return nullptr;
  watch->requested_bytes += size;
  ++watch->live_blocks;
  return size >= 1 << 30 && size <= watch->huge_block.size() ? watch->huge_block.data() : __libc_malloc(size);
}

extern "C" void free(void* block) noexcept {
  shmcheck::tests::HeapWatch* const watch = shmcheck::tests::active_watch;
  if (watch != nullptr && block != nullptr) {
    --watch->live_blocks;
    if (block == watch->huge_block.data()) return;
  }
  __libc_free(block);
}
