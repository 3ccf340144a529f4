// Where the bytes of shared objects are: extents of one sparse host file, which processes really map.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "shmcheck/sim/base/function_ref.hpp"
#include "shmcheck/sim/base/undo_log.hpp"
#include "shmcheck/sim/space/layout.hpp"

namespace shmcheck::sim {

class SharedStore {
 public:
  SharedStore();
  ~SharedStore();
  SharedStore(const SharedStore&) = delete;
  SharedStore& operator=(const SharedStore&) = delete;

  void clear() { rewind({}); }
  void save(UndoLog& log);
  /// About how many bytes `save` would copy.
  std::uint64_t bytes_to_save();

  static constexpr std::uint32_t most_extents = 1024;
  bool is_full() const { return extents_in_use_ == most_extents; }
  /// Returns a new extent for one shared object, or `model::none` if the host cannot map it.
  std::uint32_t add_extent();
  /// The bytes below `end` may be written from now on.
  void use(std::uint32_t extent, std::uint64_t end);

  int file() const { return file_; }
  static std::uint64_t file_offset(std::uint32_t extent) { return extent * max_object_bytes; }
  /// The extent in the simulator's own mapping, as opposed to a program's.
  std::byte* bytes(std::uint32_t extent) const { return extents_[extent].bytes; }

  /// Truncates: zeroes the object from `size` on. `cuts` counts these calls.
  void cut(std::uint32_t extent, std::uint64_t size);
  std::uint32_t cuts(std::uint32_t extent) const { return extents_[extent].cuts; }
  /// The length of the prefix that no `cut` has touched.
  std::uint64_t uncut_bytes(std::uint32_t extent) const { return extents_[extent].uncut_bytes; }
  std::uint64_t used_bytes(std::uint32_t extent) const { return extents_[extent].used_bytes; }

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
