// A named piece of shared memory, mapped into this process.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "shmcheck/impl/base/result.hpp"
#include "shmcheck/impl/segment/descriptor.hpp"
#include "shmcheck/impl/segment/header_lock.hpp"

namespace shmcheck {

/// Holds a segment's lock. It must be destroyed before the segment is detached.
class SegmentLock {
 public:
  /// The last holder died with the lock, so what it protects may be half updated.
  [[nodiscard]] bool previous_owner_died() const { return previous_owner_died_; }

 private:
  friend class Segment;
  struct Unlock {
    void operator()(HeaderLock* lock) const { lock->release(); }
  };

  SegmentLock(HeaderLock* lock, bool owner_died) : lock_(lock), previous_owner_died_(owner_died) {}

  std::unique_ptr<HeaderLock, Unlock> lock_;
  bool previous_owner_died_;
};

/// Destruction detaches. It does not unlink, since a name may be meant to outlive its creator.
class Segment {
 public:
  /// Makes `size` zeroed bytes under a new name. They are reserved, so using them raises no SIGBUS.
  static Result<Segment> create(SegmentKind kind, std::string_view name, std::size_t size);
  static Result<Segment> attach(const SegmentDescriptor& descriptor);
  /// Attaches to whichever segment has that name, as a later job must, and takes the rest from its header.
  static Result<Segment> open(SegmentKind kind, std::string_view name);

  /// Attached to nothing.
  Segment() = default;
  Segment(Segment&& other) noexcept;
  Segment& operator=(Segment&& other) noexcept;
  ~Segment() { detach(); }

  [[nodiscard]] const SegmentDescriptor& descriptor() const { return descriptor_; }
  /// The user's bytes, which start on a cache line; empty once detached.
  [[nodiscard]] std::span<std::byte> bytes() const;

  /// Waits for the lock in the segment's header.
  Result<SegmentLock> lock();

  /// Removes the name and makes the descriptor invalid. Mappings stay usable.
  Result<void> unlink();
  void detach();

 private:
  Segment(const SegmentDescriptor& descriptor, std::span<std::byte> mapping)
      : descriptor_(descriptor), mapping_(mapping) {}

  static Result<Segment> map_existing(SegmentKind kind, const SegmentName& name,
                                      std::optional<std::size_t> bytes);

  SegmentDescriptor descriptor_;
  std::span<std::byte> mapping_;
};

}  // namespace shmcheck
