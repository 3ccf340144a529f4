// The memory that a rank has attached to a dynamic window.
#pragma once

#include <algorithm>
#include <cerrno>
#include <cstdint>

#include "shmcheck/impl/base/heap_array.hpp"

namespace shmcheck {

class Regions {
 public:
  Result<void> attach(std::uintptr_t begin, std::uintptr_t end) {
    std::size_t at = first_after(begin);
    if ((at > 0 && (sorted_[at - 1].end > begin || sorted_[at - 1].begin == begin)) ||
        (at < count_ && sorted_[at].begin < end)) {
      return make_error("attach", "window", EADDRINUSE, "the memory overlaps memory that is attached");
    }
    if (count_ == sorted_.size()) {
      Result<HeapArray<Region>> larger = HeapArray<Region>::allocate(2 * count_ + 4, "a window's regions");
      if (!larger) return larger.error();
      std::copy_n(sorted_.data(), count_, larger->data());
      sorted_ = std::move(*larger);
    }
    std::copy_backward(sorted_.data() + at, sorted_.data() + count_, sorted_.data() + count_ + 1);
    sorted_[at] = {begin, end};
    ++count_;
    return {};
  }

  Result<void> detach(std::uintptr_t begin) {
    const std::size_t after = first_after(begin);
    if (after == 0 || sorted_[after - 1].begin != begin)
      return make_error("detach", "window", EFAULT, "no attached memory starts there");
    std::copy(sorted_.data() + after, sorted_.data() + count_, sorted_.data() + after - 1);
    --count_;
    return {};
  }

  /// Regions that touch count as one.
  [[nodiscard]] bool cover(std::uintptr_t begin, std::size_t bytes) const {
    if (begin + bytes < begin) return false;
    for (const std::uintptr_t end = begin + bytes; begin < end;) {
      const std::size_t after = first_after(begin);
      if (after == 0 || sorted_[after - 1].end <= begin) return false;
      begin = sorted_[after - 1].end;
    }
    return true;
  }

 private:
  struct Region {
    std::uintptr_t begin;
    std::uintptr_t end;
  };

  [[nodiscard]] std::size_t first_after(std::uintptr_t address) const {
    return std::partition_point(sorted_.data(), sorted_.data() + count_,
                                [address](const Region& region) { return region.begin <= address; }) -
           sorted_.data();
  }

  HeapArray<Region> sorted_;
  std::size_t count_ = 0;
};

}  // namespace shmcheck
