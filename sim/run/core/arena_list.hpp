// A list whose items are in the arena. It is plain data itself, so a checkpoint needs no code for it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <type_traits>

#include "shmcheck/sim/api/locals.hpp"

namespace shmcheck::sim {

/// A copy of the list shares its items. To get a separate list, `append` the items to an empty one.
template <class T>
class ArenaList {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  T* begin() const { return items_; }
  T* end() const { return items_ + size_; }

  T& push_back(const T& item) { return insert(end(), item); }

  void append(std::span<const T> items) {
    for (const T& item : items) push_back(item);
  }

  T& insert(T* place, T item) {
    const auto index = place - items_;
    if (size_ == capacity_) reserve(std::max(2 * capacity_, sizeof(T) <= sizeof(void*) ? 4U : 1U));
    std::copy_backward(items_ + index, end(), end() + 1);
    ++size_;
    return items_[index] = item;
  }

  void grow_to(std::uint32_t size) {
    if (size > capacity_) reserve(std::max(size, 2 * capacity_));
    std::fill(end(), items_ + size, T{});
    size_ = size;
  }

  void erase(std::span<T> items) {
    std::copy(items.data() + items.size(), end(), items.data());
    size_ -= static_cast<std::uint32_t>(items.size());
  }

 private:
  void reserve(std::uint32_t capacity) {
    capacity_ = capacity;
    auto* items = static_cast<T*>(arena()->allocate(capacity_ * sizeof(T), alignof(T)));
    std::copy(begin(), end(), items);
    items_ = items;
  }

  T* items_ = nullptr;
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = 0;
};

}  // namespace shmcheck::sim
