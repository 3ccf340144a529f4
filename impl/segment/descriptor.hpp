// All that a peer needs to attach to a segment, and its form as a short string.
#pragma once

#include <cstdint>
#include <string_view>

#include "shmcheck/impl/base/fixed_string.hpp"
#include "shmcheck/impl/base/result.hpp"

namespace shmcheck {

enum class SegmentKind : std::uint8_t {
  /// `shm_open`; the name is a slash and then no other.
  Posix,
  /// An ordinary file; the name is an absolute path.
  MappedFile,
  /// A named file mapping, the only kind on Windows; the name is any UTF-8 text.
  Windows,
};

using SegmentName = FixedString<255>;

struct SegmentDescriptor {
  /// Fits a PMI value of 1,024 bytes, also when every byte of the name is escaped.
  using Text = FixedString<831>;

  SegmentKind kind = SegmentKind::Posix;
  SegmentName name;
  /// The user's bytes, without the header.
  std::uint64_t size = 0;
  std::int32_t creator_pid = 0;
  /// False once the name has been unlinked.
  bool valid = false;

  /// `seg1:KIND:SIZE:PID:VALID:NAME`, in printable ASCII without spaces.
  [[nodiscard]] Text to_text() const;
  static Result<SegmentDescriptor> from_text(std::string_view text);

  bool operator==(const SegmentDescriptor&) const = default;
};

}  // namespace shmcheck
