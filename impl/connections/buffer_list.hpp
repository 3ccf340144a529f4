// Buffers in the order of their arrival, in a list that reports a lack of memory as an error.
#pragma once

#include <cerrno>
#include <cstdlib>
#include <memory>
#include <utility>

#include "shmcheck/impl/base/result.hpp"
#include "shmcheck/impl/codec/buffer.hpp"

namespace shmcheck {

class BufferList {
 public:
  BufferList() = default;
  BufferList(const BufferList&) = delete;
  BufferList& operator=(const BufferList&) = delete;
  ~BufferList() {
    while (!empty()) pop_front();
  }

  [[nodiscard]] bool empty() const { return first_ == nullptr; }
  [[nodiscard]] const Buffer& front() const { return first_->buffer; }

  /// Takes the items out of `buffer`, unless it fails.
  Result<void> push_back(Buffer& buffer) {
    void* memory = std::malloc(sizeof(Entry));
    if (memory == nullptr) return make_error("malloc", "a message", ENOMEM);
    auto* entry = new (memory) Entry{std::move(buffer), nullptr};
    (empty() ? first_ : last_->next) = entry;
    last_ = entry;
    return {};
  }

  Buffer pop_front() {
    Entry* entry = std::exchange(first_, first_->next);
    Buffer buffer = std::move(entry->buffer);
    std::destroy_at(entry);
    std::free(entry);
    return buffer;
  }

 private:
  struct Entry {
    Buffer buffer;
    Entry* next;
  };

  Entry* first_ = nullptr;
  Entry* last_ = nullptr;
};

}  // namespace shmcheck
