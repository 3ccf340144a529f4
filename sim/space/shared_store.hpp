// Where the bytes of shared objects are: a sparse host file for each, which processes really map.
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
  SharedStore() = default;
  ~SharedStore();
  SharedStore(const SharedStore&) = delete;
  SharedStore& operator=(const SharedStore&) = delete;

  void clear() { rewind({}); }
  void save(UndoLog& log);
  /// About how many bytes `save` would copy.
  std::uint64_t bytes_to_save();

  static constexpr std::uint32_t most_extents = 1024;
  bool is_full() const { return extents_.size() == most_extents; }
  /// Returns a new extent for one shared object.
  std::uint32_t add_extent();
  /// The bytes below `end` may be written from now on.
  void use(std::uint32_t extent, std::uint64_t end);

  int file(std::uint32_t extent) const { return files_[extent].descriptor; }
  /// The used bytes in the simulator's own mapping, as opposed to a program's.
  std::byte* bytes(std::uint32_t extent) const { return files_[extent].view.data(); }

  /// Truncates: zeroes the object from `size` on. `cuts` counts these calls.
  void cut(std::uint32_t extent, std::uint64_t size);
  std::uint32_t cuts(std::uint32_t extent) const { return extents_[extent].cuts; }
  /// The length of the prefix that no `cut` has touched.
  std::uint64_t uncut_bytes(std::uint32_t extent) const { return extents_[extent].uncut_bytes; }
  std::uint64_t used_bytes(std::uint32_t extent) const { return extents_[extent].used_bytes; }

 private:
  /// It grows as it is used, since `ulimit -f` and `ulimit -v` count holes too.
  struct File {
    int descriptor;
    std::uint64_t size = 0;
    std::span<std::byte> view;
  };

  struct Extent {
    std::uint64_t used_bytes = 0;
    std::uint32_t cuts = 0;
    std::uint64_t uncut_bytes = UINT64_MAX;
  };

  void grow(File& file, std::uint64_t size);
  void rewind(std::span<const Extent> earlier);
  /// Visits the ranges from `from` on that may hold anything but zeros.
  void for_each_data(std::size_t extent, std::uint64_t from, FunctionRef<void(std::span<std::byte>)> visit);
  void zero(std::size_t extent, std::uint64_t from);

  /// They are kept between executions, so there may be more than extents.
  std::vector<File> files_;
  /// A view outlives the larger one that replaces it, as the undo log may point into it.
  std::vector<std::span<std::byte>> views_;
  std::vector<Extent> extents_;
};

}  // namespace shmcheck::sim
