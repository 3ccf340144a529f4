// Converts words between the host's byte order and the network's, at any alignment.
#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstring>

namespace shmcheck::codec::detail {

template <std::unsigned_integral Word>
constexpr Word network_order(Word word) {
  if constexpr (std::endian::native == std::endian::big || sizeof(Word) == 1) {
    return word;
  } else if constexpr (sizeof(Word) == 2) {
    return __builtin_bswap16(word);
  } else if constexpr (sizeof(Word) == 4) {
    return __builtin_bswap32(word);
  } else {
    return __builtin_bswap64(word);
  }
}

template <std::unsigned_integral Word>
Word load_network(const void* from) {
  Word word = 0;
  std::memcpy(&word, from, sizeof(word));
  return network_order(word);
}

/// Copies `words` words from either order to the other, one at a time.
template <std::unsigned_integral Word>
void convert_each(void* to, const void* from, std::size_t words) {
  for (std::size_t at = 0; at < words * sizeof(Word); at += sizeof(Word)) {
    const Word word = load_network<Word>(static_cast<const std::byte*>(from) + at);
    std::memcpy(static_cast<std::byte*>(to) + at, &word, sizeof(word));
  }
}

/// The same with the processor's vector instructions, for the four `std::uintN_t`. It has no constraint,
/// since compilers disagree on whether one is part of the name that the linker sees.
template <class Word>
void convert_array(void* to, const void* from, std::size_t words);

}  // namespace shmcheck::codec::detail
