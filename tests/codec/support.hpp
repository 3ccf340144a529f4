// Bytes as hexadecimal text, and a user's record, for the codec's tests.
#pragma once

#include <string>
#include <string_view>

#include "shmcheck/impl/base/parse.hpp"
#include "shmcheck/impl/codec/buffer.hpp"
#include "shmcheck/impl/codec/records.hpp"

namespace shmcheck::tests {

struct Tree {
  std::int32_t number = 0;
  std::vector<Tree> children;

  static constexpr codec::DataType codec_type = codec::user_record<7>;
  static constexpr std::tuple codec_fields{&Tree::number, &Tree::children};
  bool operator==(const Tree&) const = default;
};

/// Spaces are ignored.
inline std::vector<std::byte> from_hex(std::string hex) {
  std::erase(hex, ' ');
  std::vector<std::byte> bytes;
  for (std::size_t at = 0; at < hex.size(); at += 2)
    bytes.push_back(std::byte{parse_number<std::uint8_t>(hex.substr(at, 2), 16).value()});
  return bytes;
}

/// A buffer that has received the header and then these bytes.
inline Buffer with_items(const std::string& hex) {
  return std::move(*Buffer::from_bytes(from_hex("53434201" + hex)));
}

inline std::vector<std::byte> copy_of(const Buffer& buffer) {
  return {buffer.bytes().begin(), buffer.bytes().end()};
}

}  // namespace shmcheck::tests
