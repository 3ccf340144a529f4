// Text in a buffer of fixed size, so that names and errors can be built when memory has run out.
#pragma once

#include <array>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <string_view>

namespace shmcheck {

/// Holds up to `Capacity` bytes. What does not fit is dropped, and `truncated` says so.
template <std::size_t Capacity>
class FixedString {
 public:
  FixedString() = default;

  /// Joins strings and integers.
  template <class... Parts>
  static FixedString of(const Parts&... parts) {
    FixedString text;
    (text.append(parts), ...);
    return text;
  }

  void append(std::string_view text) {
    const std::size_t copied = text.copy(bytes_.data() + size_, Capacity - size_);
    size_ += copied;
    truncated_ = truncated_ || copied < text.size();
  }
  void append(char letter) { append(std::string_view(&letter, 1)); }
  void append(std::integral auto number) {
    std::array<char, 20> digits{};
    append(std::string_view(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr));
  }
  template <std::size_t OtherCapacity>
  void append(const FixedString<OtherCapacity>& text) {
    append(text.view());
    truncated_ = truncated_ || text.truncated();
  }

  [[nodiscard]] std::string_view view() const { return {bytes_.data(), size_}; }
  [[nodiscard]] const char* c_str() const { return bytes_.data(); }
  [[nodiscard]] bool truncated() const { return truncated_; }

  bool operator==(const FixedString& other) const { return view() == other.view(); }

 private:
  std::array<char, Capacity + 1> bytes_{};
  std::size_t size_ = 0;
  bool truncated_ = false;
};

}  // namespace shmcheck
