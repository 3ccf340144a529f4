// Where the bytes of shared objects are: extents of one sparse host file, which processes really map.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "shmcheck/sim/engine/undo_log.hpp"
#include "shmcheck/sim/memory/mappings.hpp"

namespace shmcheck::sim {

class SharedStore {
 public:
  SharedStore();
  ~SharedStore();
  SharedStore(const SharedStore&) = delete;
  SharedStore& operator=(const SharedStore&) = delete;

  /// For the next execution.
  void clear() { rewind({}); }
  void save(UndoLog& log);
  /// About how many `save` would copy.
  std::uint64_t bytes_to_save();

  /// Gives the object an extent if it has none. The bytes below `end` may be written from now on.
  void use(SharedObject& object, std::uint64_t end);

  int file() const { return file_; }
  static std::uint64_t file_offset(const SharedObject& object) { return object.extent * max_object_bytes; }
  /// The simulator's own view.
  std::byte* bytes(const SharedObject& object) const { return extents_[object.extent].bytes; }

  /// Zeroes the object from `size` on, and counts that.
  void cut(const SharedObject& object, std::uint64_t size);
  std::uint32_t cuts(const SharedObject& object) const { return extents_[object.extent].cuts; }
  /// How many bytes from the start no cut has reached.
  std::uint64_t uncut_bytes(const SharedObject& object) const { return extents_[object.extent].uncut_bytes; }
  std::uint64_t used_bytes(const SharedObject& object) const { return extents_[object.extent].used_bytes; }

 private:
  struct Extent {
    std::byte* bytes = nullptr;
    std::uint64_t used_bytes = 0;
    std::uint32_t cuts = 0;
    std::uint64_t uncut_bytes = UINT64_MAX;
  };

  void rewind(std::span<const Extent> earlier);
  /// Visits the ranges from `from` on that may hold anything but zeros.
  void for_each_data(std::size_t extent, std::uint64_t from, FunctionRef<void(std::span<std::byte>)> visit);
  void zero(std::size_t extent, std::uint64_t from);

  int file_;
  std::vector<Extent> extents_;
  std::uint32_t extents_in_use_ = 0;
};

}  // namespace shmcheck::sim
