// Walks an item and compares every count with the bytes that are left. Nothing else distrusts the input.
#include "shmcheck/impl/codec/check.hpp"

#include <algorithm>
#include <cerrno>
#include <optional>

namespace shmcheck::codec::detail {
namespace {

/// Each step takes the position before its part, and returns the one after it, or null and keeps the error.
class Checker {
 public:
  using Position = const std::byte*;

  explicit Checker(std::span<const std::byte> bytes) : begin_(bytes.data()), end_(begin_ + bytes.size()) {}

  [[nodiscard]] const Error& error() const { return *error_; }
  [[nodiscard]] unsigned deepest() const { return deepest_; }

  [[gnu::always_inline]] Position head(Position at, const Shape* shape, ItemHead& found) {
    if (left(at) < tag_bytes) return fail(at, ENODATA, at == end_ ? "no item is left" : "a tag is cut short");
    found.type = DataType{load_network<std::uint16_t>(at)};
    const TypeInfo& info = type_info(found.type);
    if (info.layout == Layout::Unknown) return fail(at, EBADMSG, "there is no ", found.type);
    if (shape != nullptr && found.type != shape->type)
      return fail(at, ENOMSG, "expected ", shape->type, ", found ", found.type);
    const Position first_value = count(at + tag_bytes, info.width, found.count);
    if (first_value != nullptr && shape != nullptr && !shape->array && found.count != 1)
      return fail(at + tag_bytes, ENOMSG, "expected one ", found.type, ", found ", found.count);
    return first_value;
  }

  [[gnu::always_inline]] Position item(Position at, const Shape* shape, unsigned depth) {
    ItemHead found;
    at = head(at, shape, found);
    if (at == nullptr) return nullptr;
    const TypeInfo& info = type_info(found.type);
    if (info.layout == Layout::Fixed) return at + found.count * info.width;
    if (info.layout == Layout::Bytes) return byte_runs(at, found.count);
    if (info.layout == Layout::Flag) return flags(at, found);
    return records(at, found.count, shape, depth + 1);
  }

 private:
  [[nodiscard]] std::size_t left(Position at) const { return end_ - at; }

  /// Reads a count of things that take `width` bytes or more each.
  [[gnu::always_inline]] Position count(Position at, std::size_t width, std::uint64_t& number) {
    const bool is_long = at != end_ && *at == std::byte{long_count};
    if (left(at) < count_bytes(is_long ? long_count : 0)) return fail(at, ENODATA, "a count is cut short");
    Position after = at;
    number = take_count(after);
    if (is_long && number < long_count) return fail(at, EBADMSG, "a count of ", number, " in the long form");
    std::size_t needed = 0;
    if (__builtin_mul_overflow(number, width, &needed) || needed > left(after))
      return fail(at, ENODATA, "a count of ", number, " with ", left(after),
                  left(after) == 1 ? " byte left" : " bytes left");
    return after;
  }

  [[gnu::always_inline]] Position byte_runs(Position at, std::uint64_t runs) {
    for (; runs != 0; --runs) {
      std::uint64_t length = 0;
      at = count(at, 1, length);
      if (at == nullptr) return nullptr;
      at += length;
    }
    return at;
  }

  Position flags(Position at, ItemHead found) {
    const std::byte largest{found.type == DataType::Bool};
    for (const Position end = at + found.count; at != end; ++at) {
      if (*at > largest) return fail(at, EBADMSG, static_cast<unsigned>(*at), " is no ", found.type);
    }
    return at;
  }

  Position records(Position at, std::uint64_t number, const Shape* shape, unsigned depth) {
    constexpr std::size_t smallest_item_bytes = tag_bytes + count_bytes(0);
    if (number == 0) return at;
    if (depth > max_depth) return fail_too_deep(at);
    deepest_ = std::max(deepest_, depth);
    const auto expected = shape == nullptr ? std::span<const Shape* const>() : shape->fields();
    for (; number != 0; --number) {
      const Position start = at;
      std::uint64_t fields = 0;
      at = count(at, smallest_item_bytes, fields);
      if (at == nullptr) return nullptr;
      if (shape != nullptr && fields != expected.size())
        return fail(start, ENOMSG, "expected ", expected.size(), " fields in ", shape->type, ", found ",
                    fields);
      for (std::size_t field = 0; field < fields; ++field) {
        at = item(at, shape == nullptr ? nullptr : expected[field], depth);
        if (at == nullptr) return nullptr;
      }
    }
    return at;
  }

  static FixedString<15> printable(DataType type) { return type_name(type); }
  static auto printable(auto part) { return part; }

  // Out of line, so that the room for messages is not in each frame of the recursion.
  template <class... Parts>
  [[gnu::cold, gnu::noinline]] Position fail(Position at, int code, Parts... parts) {
    error_ = offset_error("unpack", at - begin_, code, FixedString<127>::of(printable(parts)...).view());
    return nullptr;
  }
  [[gnu::cold, gnu::noinline]] Position fail_too_deep(Position at) {
    error_ = too_deep_error("unpack", at - begin_);
    return nullptr;
  }

  Position begin_;
  Position end_;
  unsigned deepest_ = 0;
  std::optional<Error> error_;
};

}  // namespace

Result<Extent> check_item(std::span<const std::byte> bytes, std::size_t offset, const Shape* shape) {
  Checker checker(bytes);
  const std::byte* const end = checker.item(bytes.data() + offset, shape, 0);
  if (end == nullptr) return checker.error();
  return Extent{.end = static_cast<std::size_t>(end - bytes.data()), .depth = checker.deepest()};
}

Result<ItemHead> check_head(std::span<const std::byte> bytes, std::size_t offset) {
  Checker checker(bytes);
  ItemHead found;
  if (checker.head(bytes.data() + offset, nullptr, found) == nullptr) return checker.error();
  return found;
}

Result<void> check_buffer_header(std::span<const std::byte> bytes) {
  constexpr std::size_t version_offset = buffer_header.size() - 1;
  if (bytes.size() < buffer_header.size())
    return offset_error("unpack", 0, ENODATA, "the header is cut short");
  if (std::memcmp(bytes.data(), buffer_header.data(), version_offset) != 0)
    return offset_error("unpack", 0, EBADMSG, "these bytes are no packed buffer");
  if (bytes[version_offset] != format_version) {
    const auto detail =
        FixedString<63>::of("format version ", static_cast<unsigned>(bytes[version_offset]),
                            ", but this library reads ", static_cast<unsigned>(format_version));
    return offset_error("unpack", version_offset, EPROTO, detail.view());
  }
  return {};
}

FixedString<15> type_name(DataType type) {
  using Name = FixedString<15>;
  const auto tag = static_cast<unsigned>(type);
  if (type >= DataType::FirstUserRecord)
    return Name::of(user_record_info.name, ' ', tag - static_cast<unsigned>(DataType::FirstUserRecord));
  return type_info(type).layout == Layout::Unknown ? Name::of("type ", tag) : Name::of(type_info(type).name);
}

Error offset_error(std::string_view call, std::size_t offset, int code, std::string_view detail) {
  return make_error(call, FixedString<31>::of("offset ", offset).view(), code, detail);
}

Error too_deep_error(std::string_view call, std::size_t offset) {
  return offset_error(call, offset, EOVERFLOW,
                      FixedString<63>::of("records nest more than ", max_depth, " deep").view());
}

}  // namespace shmcheck::codec::detail
