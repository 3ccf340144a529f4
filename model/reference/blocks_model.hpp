// What a rank's block holds, and who shares a host with it. It allocates nothing, so that a program under
// test can consult it.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

namespace shmcheck::model {

class BlockModel {
 public:
  static constexpr std::size_t max_bytes = 160;

  BlockModel() = default;
  /// Zero at first. `size` is at most `max_bytes`.
  explicit BlockModel(std::size_t size) : size_(size) {}

  [[nodiscard]] std::span<const std::byte> bytes() const { return std::span(bytes_).first(size_); }

  [[nodiscard]] bool holds(std::size_t offset, std::size_t size) const {
    return size <= size_ && offset <= size_ - size;
  }

  /// False, with nothing changed, if the bytes do not fit.
  bool put(std::span<const std::byte> bytes, std::size_t offset) {
    if (!holds(offset, bytes.size())) return false;
    std::ranges::copy(bytes, std::span(bytes_).subspan(offset).begin());
    return true;
  }

 private:
  std::array<std::byte, max_bytes> bytes_{};
  std::size_t size_ = 0;
};

/// Ranks fill the hosts in order, evenly.
inline std::size_t host_of_rank(std::size_t rank, std::size_t ranks, std::size_t hosts) {
  return rank * hosts / ranks;
}

}  // namespace shmcheck::model
