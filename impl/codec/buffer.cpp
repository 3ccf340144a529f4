// The buffer's memory, and the calls that need no type.
#include "shmcheck/impl/codec/buffer.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <utility>

namespace shmcheck {

Buffer::Buffer(Buffer&& other) noexcept { *this = std::move(other); }

Buffer& Buffer::operator=(Buffer&& other) noexcept {
  storage_ = std::move(other.storage_);
  capacity_ = std::exchange(other.capacity_, 0);
  size_ = std::exchange(other.size_, header_bytes);
  cursor_ = std::exchange(other.cursor_, header_bytes);
  return *this;
}

Result<Buffer> Buffer::from_bytes(std::span<const std::byte> received) {
  if (const Result<void> header = codec::detail::check_buffer_header(received); !header)
    return header.error();
  Buffer buffer;
  if (const Result<void> copied = buffer.append_bytes(received.subspan(header_bytes)); !copied)
    return copied.error();
  return buffer;
}

Result<void> Buffer::append_bytes(std::span<const std::byte> received) {
  if (received.empty()) return {};
  Storage outgrown;
  if (!make_room(received.size(), outgrown)) return no_memory("receive", received.size());
  // After `clear`, an old view of this buffer can overlap its end.
  std::memmove(storage_.get() + size_, received.data(), received.size());
  size_ += received.size();
  return {};
}

Result<void> Buffer::reserve(std::size_t total_bytes) {
  Storage outgrown;
  if (total_bytes > size_ && !make_room(total_bytes - size_, outgrown))
    return no_memory("reserve", total_bytes - size_);
  return {};
}

Result<codec::ItemHead> Buffer::peek() const { return codec::detail::check_head(bytes(), cursor_); }

Result<void> Buffer::skip() {
  const Result<codec::detail::Extent> extent = codec::detail::check_item(bytes(), cursor_, nullptr);
  if (!extent) return extent.error();
  cursor_ = extent->end;
  return {};
}

bool Buffer::grow(std::size_t more_bytes, Storage& outgrown) {
  // No memory is this large, and below it none of the sums can wrap.
  constexpr std::size_t largest_bytes = PTRDIFF_MAX / 2;
  if (more_bytes > largest_bytes) return false;
  const std::size_t pages = (size_ + more_bytes + page_bytes - 1) / page_bytes;
  const std::size_t new_capacity = std::max(pages * page_bytes, 2 * capacity_);
  Storage larger(static_cast<std::byte*>(std::malloc(new_capacity)));
  if (!larger) return false;
  std::memcpy(larger.get(), bytes().data(), size_);
  outgrown = std::exchange(storage_, std::move(larger));
  capacity_ = new_capacity;
  return true;
}

Error Buffer::no_memory(std::string_view call, std::size_t more_bytes) const {
  return codec::detail::offset_error(call, size_, ENOMEM,
                                     FixedString<63>::of("no room for ", more_bytes, " more bytes").view());
}

}  // namespace shmcheck
