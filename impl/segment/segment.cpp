// A segment's life cycle, and the header that precedes the user's bytes.
#include "shmcheck/impl/segment/segment.hpp"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <utility>

#include "shmcheck/impl/base/cache_line.hpp"
#include "shmcheck/impl/segment/backend.hpp"

namespace shmcheck {
namespace {

/// "shmcheck" on a little-endian processor.
constexpr std::uint64_t magic_number = 0x6b63'6568'636d'6873;
constexpr std::uint32_t layout_version = 1;

struct alignas(cache_line_bytes) Header {
  /// Written last, and so publishes the other members.
  std::atomic<std::uint64_t> magic;
  std::uint32_t version;
  std::int32_t creator_pid;
  std::uint64_t size;
  HeaderLock lock;
};

constexpr std::uint64_t max_size = PTRDIFF_MAX - sizeof(Header);

Header& header_of(std::span<std::byte> mapping) { return *reinterpret_cast<Header*>(mapping.data()); }

Result<SegmentName> checked_name(std::string_view call, SegmentKind kind, std::string_view name) {
  const SegmentName checked = SegmentName::of(name);
  if (checked.truncated()) return make_error(call, name, ENAMETOOLONG, "the limit is 255 bytes");
  if (name.find('\0') != std::string_view::npos)
    return make_error(call, name, EINVAL, "zero byte in the name");
  if (segment_backend(kind) == nullptr) {
    return make_error(call, name, ENOSYS, "this system has no such kind of segment");
  }
  return checked;
}

/// Why a mapping is no segment; empty if it is one.
std::string_view header_fault(std::span<std::byte> mapping) {
  if (mapping.size() < sizeof(Header)) return "it has no segment header";
  const Header& header = header_of(mapping);
  if (header.magic.load(std::memory_order_acquire) != magic_number) return "it has no segment header";
  if (header.version != layout_version) return "it has another layout version";
  if (header.size > mapping.size() - sizeof(Header)) return "it is smaller than its header says";
  return {};
}

}  // namespace

Result<Segment> Segment::create(SegmentKind kind, std::string_view name, std::size_t size) {
  const Result<SegmentName> checked = checked_name("create", kind, name);
  if (!checked) return checked.error();
  if (size > max_size) return make_error("create", name, EFBIG);

  const auto mapping = segment_backend(kind)->create(*checked, sizeof(Header) + size);
  if (!mapping) return mapping.error();
  Segment segment({.kind = kind, .name = *checked, .size = size, .creator_pid = getpid(), .valid = true},
                  *mapping);
  Header& header = header_of(*mapping);
  if (const Result<void> ready = header.lock.initialise(name); !ready) {
    static_cast<void>(segment.unlink());  // The first error is the one to report.
    return ready.error();
  }
  header.version = layout_version;
  header.creator_pid = segment.descriptor_.creator_pid;
  header.size = size;
  header.magic.store(magic_number, std::memory_order_release);
  return segment;
}

Result<Segment> Segment::map_existing(SegmentKind kind, const SegmentName& name,
                                      std::optional<std::size_t> bytes) {
  const auto mapping = segment_backend(kind)->attach(name, bytes);
  if (!mapping) return mapping.error();
  Segment segment({.kind = kind, .name = name, .valid = true}, *mapping);
  const std::string_view fault = header_fault(*mapping);
  if (!fault.empty()) return make_error("attach", name.view(), EINVAL, fault);
  segment.descriptor_.size = header_of(*mapping).size;
  segment.descriptor_.creator_pid = header_of(*mapping).creator_pid;
  return segment;
}

Result<Segment> Segment::open(SegmentKind kind, std::string_view name) {
  const Result<SegmentName> checked = checked_name("attach", kind, name);
  if (!checked) return checked.error();
  return map_existing(kind, *checked, std::nullopt);
}

Result<Segment> Segment::attach(const SegmentDescriptor& descriptor) {
  const std::string_view name = descriptor.name.view();
  if (!descriptor.valid) return make_error("attach", name, EINVAL, "the descriptor is not valid");
  if (descriptor.size > max_size) return make_error("attach", name, EFBIG);
  const Result<SegmentName> checked = checked_name("attach", descriptor.kind, name);
  if (!checked) return checked.error();

  Result<Segment> segment = map_existing(descriptor.kind, *checked, sizeof(Header) + descriptor.size);
  if (!segment) return segment;
  const SegmentDescriptor& found = segment->descriptor_;
  if (found.creator_pid != descriptor.creator_pid)
    return make_error("attach", name, EINVAL, "another process created it");
  if (found.size != descriptor.size) return make_error("attach", name, EINVAL, "its header has another size");
  return segment;
}

Segment::Segment(Segment&& other) noexcept
    : descriptor_(other.descriptor_), mapping_(std::exchange(other.mapping_, {})) {
  other.descriptor_.valid = false;
}

Segment& Segment::operator=(Segment&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(mapping_, other.mapping_);
  return *this;
}

std::span<std::byte> Segment::bytes() const {
  return mapping_.empty() ? mapping_ : mapping_.subspan(sizeof(Header), descriptor_.size);
}

Result<SegmentLock> Segment::lock() {
  if (mapping_.empty()) return make_error("lock", descriptor_.name.view(), EINVAL, "it is detached");
  HeaderLock& lock = header_of(mapping_).lock;
  const Result<bool> owner_died = lock.acquire(descriptor_.name.view());
  if (!owner_died) return owner_died.error();
  return SegmentLock(&lock, *owner_died);
}

Result<void> Segment::unlink() {
  // By now the name may be somebody else's.
  if (!descriptor_.valid)
    return make_error("unlink", descriptor_.name.view(), EINVAL, "the descriptor is not valid");
  Result<void> removed = segment_backend(descriptor_.kind)->unlink(descriptor_.name);
  if (removed || removed.error().code == ENOENT) descriptor_.valid = false;
  return removed;
}

void Segment::detach() {
  if (!mapping_.empty()) segment_backend(descriptor_.kind)->detach(std::exchange(mapping_, {}));
}

}  // namespace shmcheck
