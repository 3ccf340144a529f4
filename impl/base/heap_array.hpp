// An array on the heap whose allocation fails with an error instead of an exception.
#pragma once

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "shmcheck/impl/base/cache_line.hpp"
#include "shmcheck/impl/base/result.hpp"

namespace shmcheck {

template <class T>
class HeapArray {
 public:
  HeapArray() = default;
  HeapArray(HeapArray&& other) noexcept : items_(std::exchange(other.items_, {})) {}
  HeapArray& operator=(HeapArray&& other) noexcept {
    std::swap(items_, other.items_);
    return *this;
  }
  ~HeapArray() {
    std::destroy(items_.begin(), items_.end());
    std::free(items_.data());
  }

  /// At least one value-initialised item, starting on a cache line. An error names `purpose`.
  static Result<HeapArray> allocate(std::size_t count, std::string_view purpose) {
    void* memory = count > PTRDIFF_MAX / sizeof(T)
                       ? nullptr
                       : std::aligned_alloc(cache_line_bytes, round_up_to_cache_line(count * sizeof(T)));
    if (memory == nullptr) return make_error("aligned_alloc", purpose, ENOMEM);
    HeapArray array;
    array.items_ = {static_cast<T*>(memory), count};
    std::uninitialized_value_construct_n(array.data(), count);
    return array;
  }

  [[nodiscard]] std::size_t size() const { return items_.size(); }
  [[nodiscard]] T* data() const { return items_.data(); }
  T& operator[](std::size_t index) const { return items_[index]; }

 private:
  std::span<T> items_;
};

}  // namespace shmcheck
