// What a segment needs from the operating system. No file descriptor or handle crosses this interface.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "shmcheck/impl/base/result.hpp"
#include "shmcheck/impl/segment/descriptor.hpp"

namespace shmcheck {

class SegmentBackend {
 public:
  /// A whole object, which the system may have rounded up to pages.
  using Mapping = std::span<std::byte>;

  /// Makes a new object of zeroed, reserved bytes that only this user can open, and maps it.
  /// An existing name is `EEXIST`. A failure leaves nothing behind.
  virtual Result<Mapping> create(const SegmentName& name, std::size_t bytes) const = 0;
  /// Maps an object, if it is this user's and, where the system knows sizes to the byte, has `bytes`.
  virtual Result<Mapping> attach(const SegmentName& name, std::optional<std::size_t> bytes) const = 0;
  virtual void detach(Mapping mapping) const = 0;
  virtual Result<void> unlink(const SegmentName& name) const = 0;

 protected:
  // Back ends are constants, which outlive every segment because they need no destructor.
  ~SegmentBackend() = default;
};

/// Null if this system has no such back end.
const SegmentBackend* segment_backend(SegmentKind kind);

}  // namespace shmcheck
