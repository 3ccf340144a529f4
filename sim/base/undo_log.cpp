#include "shmcheck/sim/base/undo_log.hpp"

#include <new>
#include <utility>

namespace shmcheck::sim {

void UndoLog::undo(Mark from) const {
  for (const std::byte* end = bytes_.data() + size_; end != bytes_.data() + from;) {
    const auto& entry = *reinterpret_cast<const Entry*>(end - sizeof(Entry));
    end -= sizeof(Entry) + padded(entry.size);
    if (entry.action == nullptr) {
      std::memcpy(entry.object, end, entry.size);
    } else {
      entry.action(entry.object, end, entry.size);
    }
  }
}

void UndoLog::add_copy(Action action, void* object, const void* saved, std::size_t size) {
  const std::size_t end = size_ + padded(size) + sizeof(Entry);
  if (end > bytes_.size()) [[unlikely]]
    bytes_.resize(end + end / 2);
  new (bytes_.data() + end - sizeof(Entry)) Entry{action, object, size};
  std::byte* copy = bytes_.data() + std::exchange(size_, end);
  if (size != 0) std::memcpy(copy, saved, size);
}

}  // namespace shmcheck::sim
