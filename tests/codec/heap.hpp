// Watches and disturbs `malloc`, which this test binary replaces.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace shmcheck::tests {

/// Counts allocations while it lives. Only one may live at a time.
struct HeapWatch {
  /// The allocation with this number fails, counting from 0.
  explicit HeapWatch(std::size_t failing_allocation = SIZE_MAX);
  HeapWatch(const HeapWatch&) = delete;
  ~HeapWatch();

  std::size_t failing;
  std::size_t allocations = 0;
  std::size_t requested_bytes = 0;
  std::ptrdiff_t live_blocks = 0;
  /// If set, it serves the request that it is large enough for, and that is 1 GiB or more.
  std::span<std::byte> huge_block;
};

/// Gigabytes of addresses over a few megabytes of memory. The first 8 MiB are themselves; all the others
/// are one more 8 MiB, over and over, which hold what was written last.
class FoldedMemory {
 public:
  explicit FoldedMemory(std::size_t at_least_bytes);
  FoldedMemory(const FoldedMemory&) = delete;
  ~FoldedMemory();

  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

 private:
  std::span<std::byte> bytes_;
};

}  // namespace shmcheck::tests
