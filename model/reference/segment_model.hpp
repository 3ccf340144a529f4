// The life cycle of segments as a state machine: names, the objects behind them, and processes' handles.
// It allocates nothing, so that a program under test can consult it.
#pragma once

#include <array>
#include <cerrno>
#include <cstddef>
#include <optional>

namespace shmcheck::model {

/// Calls return 0 or an `errno` value. One that fails leaves its handle as it was, unless it says otherwise.
class SegmentModel {
 public:
  static constexpr std::size_t max_names = 2;
  static constexpr std::size_t max_objects = 64;

  struct Descriptor {
    std::size_t name = 0;
    std::size_t size = 0;
    int creator = 0;
    bool valid = false;
  };
  struct Handle {
    /// Empty if the handle has never had a segment.
    std::optional<Descriptor> descriptor;
    /// Empty unless it is attached.
    std::optional<std::size_t> object;
  };

  int create(Handle& handle, std::size_t name, std::size_t size, int creator) {
    if (names_.at(name)) return EEXIST;
    objects_.at(objects_made_) = {.descriptor = {name, size, creator, true}};
    names_[name] = objects_made_++;
    return open(handle, name);
  }

  int open(Handle& handle, std::size_t name) const {
    const std::optional<std::size_t> object = names_.at(name);
    if (!object) return ENOENT;
    handle = {objects_[*object].descriptor, object};
    return 0;
  }

  /// The name may have gone, or may lead to another segment by now.
  int attach(Handle& handle, Descriptor descriptor) const {
    if (!descriptor.valid) return EINVAL;
    Handle found;
    if (const int code = open(found, descriptor.name)) return code;
    if (found.descriptor->size != descriptor.size || found.descriptor->creator != descriptor.creator)
      return EINVAL;
    handle = found;
    return 0;
  }

  /// The descriptor becomes invalid, also if another handle has removed the name.
  int unlink(Handle& handle) {
    if (!handle.descriptor || !handle.descriptor->valid) return EINVAL;
    handle.descriptor->valid = false;
    std::optional<std::size_t>& object = names_[handle.descriptor->name];
    if (!object) return ENOENT;
    object.reset();
    return 0;
  }

  static void detach(Handle& handle) { handle.object.reset(); }

  [[nodiscard]] bool exists(std::size_t name) const { return names_.at(name).has_value(); }
  /// Every byte of an object has this value.
  std::byte& content(std::size_t object) { return objects_.at(object).content; }

 private:
  struct Object {
    Descriptor descriptor;
    std::byte content{};
  };

  std::array<std::optional<std::size_t>, max_names> names_{};
  std::array<Object, max_objects> objects_{};
  std::size_t objects_made_ = 0;
};

}  // namespace shmcheck::model
