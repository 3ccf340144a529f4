// Memory for one execution: handed out in order, and taken back all at once.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <memory_resource>
#include <utility>
#include <vector>

namespace shmcheck::sim {

/// Unlike `std::pmr::monotonic_buffer_resource`, it keeps its blocks for the next execution.
class Arena final : public std::pmr::memory_resource {
 public:
  void rewind() {
    next_block_ = 0;
    room_ = 0;
  }

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    while (free_ == nullptr || std::align(alignment, bytes, free_, room_) == nullptr) {
      constexpr std::size_t block_bytes = std::size_t{1} << 18;
      if (next_block_ == blocks_.size()) blocks_.emplace_back(std::max(block_bytes, 2 * bytes + alignment));
      free_ = blocks_[next_block_].data();
      room_ = blocks_[next_block_++].size();
    }
    room_ -= bytes;
    return std::exchange(free_, static_cast<std::byte*>(free_) + bytes);
  }
  void do_deallocate(void* /*block*/, std::size_t /*bytes*/, std::size_t /*alignment*/) override {}
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::vector<std::vector<std::byte>> blocks_;
  std::size_t next_block_ = 0;
  void* free_ = nullptr;
  std::size_t room_ = 0;
};

}  // namespace shmcheck::sim
