#include "shmcheck/sim/base/undo_log.hpp"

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

void UndoLog::grow(std::size_t size) { bytes_.resize(size + size / 2); }

}  // namespace shmcheck::sim
