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
  pthread_mutex_t lock;
};

constexpr std::uint64_t max_size = PTRDIFF_MAX - sizeof(Header);

Header& header_of(std::span<std::byte> mapping) { return *reinterpret_cast<Header*>(mapping.data()); }

/// Returns an `errno` value or 0.
int initialise_robust_lock(pthread_mutex_t& lock) {
  pthread_mutexattr_t attributes;
  int code = pthread_mutexattr_init(&attributes);
  if (code != 0) return code;
  code = pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  if (code == 0) code = pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  if (code == 0) code = pthread_mutex_init(&lock, &attributes);
  pthread_mutexattr_destroy(&attributes);
  return code;
}

/// Why a header is not the descriptor's; empty if it is.
std::string_view header_mismatch(const Header& header, const SegmentDescriptor& descriptor) {
  if (header.magic.load(std::memory_order_acquire) != magic_number) return "it has no segment header";
  if (header.version != layout_version) return "it has another layout version";
  if (header.creator_pid != descriptor.creator_pid) return "another process created it";
  return {};
}

}  // namespace

Result<Segment> Segment::create(SegmentKind kind, std::string_view name, std::size_t size) {
  const SegmentDescriptor descriptor{
      .kind = kind, .name = SegmentName::of(name), .size = size, .creator_pid = getpid(), .valid = true};
  if (descriptor.name.truncated()) return make_error("create", name, ENAMETOOLONG, "the limit is 255 bytes");
  if (name.find('\0') != std::string_view::npos)
    return make_error("create", name, EINVAL, "zero byte in the name");
  if (size > max_size) return make_error("create", name, EFBIG);

  const auto mapping = segment_backend(kind).create(descriptor.name, sizeof(Header) + size);
  if (!mapping) return mapping.error();
  Segment segment(descriptor, *mapping);
  Header& header = header_of(*mapping);
  if (const int code = initialise_robust_lock(header.lock); code != 0) {
    static_cast<void>(segment.unlink());  // The first error is the one to report.
    return make_error("pthread_mutex_init", name, code);
  }
  header.version = layout_version;
  header.creator_pid = descriptor.creator_pid;
  header.magic.store(magic_number, std::memory_order_release);
  return segment;
}

Result<Segment> Segment::attach(const SegmentDescriptor& descriptor) {
  const std::string_view name = descriptor.name.view();
  if (!descriptor.valid) return make_error("attach", name, EINVAL, "the descriptor is not valid");
  if (descriptor.size > max_size) return make_error("attach", name, EFBIG);

  const auto mapping =
      segment_backend(descriptor.kind).attach(descriptor.name, sizeof(Header) + descriptor.size);
  if (!mapping) return mapping.error();
  Segment segment(descriptor, *mapping);
  const std::string_view mismatch = header_mismatch(header_of(*mapping), descriptor);
  if (!mismatch.empty()) return make_error("attach", name, EINVAL, mismatch);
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
  return mapping_.empty() ? mapping_ : mapping_.subspan(sizeof(Header));
}

Result<SegmentLock> Segment::lock() {
  if (mapping_.empty()) return make_error("lock", descriptor_.name.view(), EINVAL, "it is detached");
  pthread_mutex_t* mutex = &header_of(mapping_).lock;
  const int code = pthread_mutex_lock(mutex);
  if (code != 0 && code != EOWNERDEAD) return make_error("pthread_mutex_lock", descriptor_.name.view(), code);
  if (code == EOWNERDEAD) pthread_mutex_consistent(mutex);
  return SegmentLock(mutex, code == EOWNERDEAD);
}

Result<void> Segment::unlink() {
  // By now the name may be somebody else's.
  if (!descriptor_.valid)
    return make_error("unlink", descriptor_.name.view(), EINVAL, "the descriptor is not valid");
  Result<void> removed = segment_backend(descriptor_.kind).unlink(descriptor_.name);
  if (removed || removed.error().code == ENOENT) descriptor_.valid = false;
  return removed;
}

void Segment::detach() {
  if (!mapping_.empty()) segment_backend(descriptor_.kind).detach(std::exchange(mapping_, {}));
}

}  // namespace shmcheck
