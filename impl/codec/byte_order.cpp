// Swaps the bytes of whole arrays with vector shuffles, if the processor has them.
#include "shmcheck/impl/codec/byte_order.hpp"

#include <cstdint>
#include <utility>

namespace shmcheck::codec::detail {
namespace {

#ifdef __x86_64__
/// Sixteen bytes at any address. Wider vectors would gain little, and Clang's thread sanitizer does not see
/// accesses to them. The compilers' own vector types spare each build the parsing of <immintrin.h>.
struct [[gnu::packed, gnu::may_alias]] Lane {
  std::uint8_t bytes __attribute__((vector_size(16)));
};

/// Where byte `index` of a lane comes from, if each `Word` in it is reversed.
template <class Word>
constexpr int mirrored(std::size_t index) {
  return static_cast<int>(index ^ (sizeof(Word) - 1));
}

template <class Word, std::size_t... Index>
[[gnu::target("ssse3")]] void swap_lanes(Lane* to, const Lane* from, std::size_t lanes,
                                         std::index_sequence<Index...> /*unused*/) {
#pragma GCC unroll 4
  for (std::size_t at = 0; at < lanes; ++at) {
    const auto bytes = from[at].bytes;
    to[at].bytes = __builtin_shufflevector(bytes, bytes, mirrored<Word>(Index)...);
  }
}

/// Converts a leading part of the array, and returns how many words that is.
template <class Word>
std::size_t convert_vectors(void* to, const void* from, std::size_t words) {
  if (!__builtin_cpu_supports("ssse3")) return 0;
  constexpr std::size_t words_per_lane = sizeof(Lane) / sizeof(Word);
  const std::size_t lanes = words / words_per_lane;
  swap_lanes<Word>(static_cast<Lane*>(to), static_cast<const Lane*>(from), lanes,
                   std::make_index_sequence<sizeof(Lane)>());
  return lanes * words_per_lane;
}
#else
template <class Word>
std::size_t convert_vectors(void* /*to*/, const void* /*from*/, std::size_t /*words*/) {
  return 0;
}
#endif

}  // namespace

template <class Word>
void convert_array(void* to, const void* from, std::size_t words) {
  // An empty array may have a null pointer, which memcpy does not allow.
  if (words == 0) return;
  if constexpr (sizeof(Word) == 1) {
    std::memcpy(to, from, words);
  } else {
    const std::size_t done = convert_vectors<Word>(to, from, words);
    convert_each<Word>(static_cast<std::byte*>(to) + done * sizeof(Word),
                       static_cast<const std::byte*>(from) + done * sizeof(Word), words - done);
  }
}

template void convert_array<std::uint8_t>(void*, const void*, std::size_t);
template void convert_array<std::uint16_t>(void*, const void*, std::size_t);
template void convert_array<std::uint32_t>(void*, const void*, std::size_t);
template void convert_array<std::uint64_t>(void*, const void*, std::size_t);

}  // namespace shmcheck::codec::detail
