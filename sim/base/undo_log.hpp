// An undo log: saved pieces of the simulator's state, which are restored in reverse order.
#pragma once

#include <cstddef>
#include <cstring>
#include <new>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace shmcheck::sim {

/// For some hundred bytes, compilers would use `rep movs`, which is slow to start, or a long row of moves.
template <class T>
void copy_object(void* to, const T& from) {
  static_assert(std::is_trivially_copyable_v<T>);
  std::size_t size = sizeof from;
  if constexpr (sizeof from > 128) asm("" : "+r"(size));
  std::memcpy(to, &from, size);
}

class UndoLog {
 public:
  /// Where the next entry goes. It is also the number of bytes in use.
  using Mark = std::size_t;

  Mark mark() const { return size_; }

  void save_bytes(void* address, std::size_t size) {
    if (size != 0) std::memcpy(add(nullptr, address, size), address, size);
  }

  template <class T>
  void save(T& object) {
    on_undo(object, object, [](T& target, const T& saved) { copy_object(&target, saved); });
  }

  template <class T>
  void save(std::vector<T>& list) {
    on_undo(list, std::span<const T>(list), [](std::vector<T>& target, std::span<const T> saved) {
      target.assign(saved.begin(), saved.end());
    });
  }

  /// Copies `saved`; `undo` then calls `Restore(object, copy)`. `Restore` is a lambda without captures.
  template <class Object, class Saved, class Restore>
  void on_undo(Object& object, const Saved& saved, Restore /*restore*/) {
    const Action action = [](void* target, const std::byte* bytes, std::size_t /*size*/) {
      Restore()(*static_cast<Object*>(target), *reinterpret_cast<const Saved*>(bytes));
    };
    copy_object(add(action, &object, sizeof saved), saved);
  }

  template <class Object, class Item, class Restore>
  void on_undo(Object& object, std::span<const Item> saved, Restore /*restore*/) {
    const Action action = [](void* target, const std::byte* bytes, std::size_t size) {
      Restore()(*static_cast<Object*>(target), {reinterpret_cast<const Item*>(bytes), size / sizeof(Item)});
    };
    std::byte* copy = add(action, &object, saved.size_bytes());
    if (!saved.empty()) std::memcpy(copy, saved.data(), saved.size_bytes());
  }

  /// Restores everything saved since `from`. The entries stay in the log.
  void undo(Mark from) const;
  void shrink(Mark to) { size_ = to; }

 private:
  /// Null for a plain copy.
  using Action = void (*)(void* object, const std::byte* saved, std::size_t size);

  /// In the log, an entry comes after its saved bytes, so that `undo` can walk backwards.
  struct alignas(std::max_align_t) Entry {
    Action action;
    void* object;
    std::size_t size;
  };

  static std::size_t padded(std::size_t size) { return (size + alignof(Entry) - 1) & ~(alignof(Entry) - 1); }

  /// Returns where the saved bytes go.
  std::byte* add(Action action, void* object, std::size_t size) {
    const std::size_t end = size_ + padded(size) + sizeof(Entry);
    if (end > bytes_.size()) [[unlikely]]
      grow(end);
    new (bytes_.data() + end - sizeof(Entry)) Entry{action, object, size};
    return bytes_.data() + std::exchange(size_, end);
  }

  void grow(std::size_t size);

  std::vector<std::byte> bytes_;
  std::size_t size_ = 0;
};

}  // namespace shmcheck::sim
