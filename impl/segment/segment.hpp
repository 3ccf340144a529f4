// A named piece of shared memory, mapped into this process.
#pragma once

#include <pthread.h>

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include "shmcheck/impl/base/result.hpp"
#include "shmcheck/impl/segment/descriptor.hpp"

namespace shmcheck {

/// Holds a segment's lock. It must be destroyed before the segment is detached.
class SegmentLock {
 public:
  /// The last holder died with the lock, so what it protects may be half updated.
  [[nodiscard]] bool previous_owner_died() const { return previous_owner_died_; }

 private:
  friend class Segment;
  struct Unlock {
    void operator()(pthread_mutex_t* mutex) const { pthread_mutex_unlock(mutex); }
  };

  SegmentLock(pthread_mutex_t* mutex, bool owner_died) : mutex_(mutex), previous_owner_died_(owner_died) {}

  std::unique_ptr<pthread_mutex_t, Unlock> mutex_;
  bool previous_owner_died_;
};

/// Destruction detaches. It does not unlink, since a name may be meant to outlive its creator.
class Segment {
 public:
  /// Makes `size` zeroed bytes under a new name. They are reserved, so using them raises no SIGBUS.
  static Result<Segment> create(SegmentKind kind, std::string_view name, std::size_t size);
  static Result<Segment> attach(const SegmentDescriptor& descriptor);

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

  SegmentDescriptor descriptor_;
  std::span<std::byte> mapping_;
};

}  // namespace shmcheck
