// Integer hashing that is the same on every machine: the finaliser of SplitMix64.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>

namespace shmcheck::sim {

constexpr std::uint64_t scramble(std::uint64_t value) {
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}

inline constexpr std::uint64_t golden_gamma = 0x9e3779b97f4a7c15;

constexpr std::uint64_t combine(std::uint64_t hash, std::uint64_t value) {
  return scramble(hash + golden_gamma) ^ value;
}

inline std::uint64_t combine_bytes(std::uint64_t hash, std::span<const std::byte> bytes) {
  for (std::size_t done = 0; done < bytes.size(); done += sizeof hash) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[done], std::min(sizeof word, bytes.size() - done));
    hash = combine(hash, word);
  }
  return hash;
}

/// A quicker `scramble`, for the words of a long input.
constexpr std::uint64_t fold_product(std::uint64_t value) {
  const __uint128_t product = static_cast<__uint128_t>(value ^ 0xbf58476d1ce4e5b9) * golden_gamma;
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
}

/// A quick hash of whole 8-byte words. It has two chains of products, which the processor runs side by side.
inline std::uint64_t hash_words(std::uint64_t seed, std::span<const std::byte> bytes) {
  const auto word_at = [&](std::size_t offset) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[offset], sizeof word);
    return word;
  };
  std::uint64_t even = seed;
  std::uint64_t odd = seed + golden_gamma;
  std::size_t done = 0;
  for (; done + 2 * sizeof seed <= bytes.size(); done += 2 * sizeof seed) {
    even = fold_product(even ^ word_at(done));
    odd = fold_product(odd ^ word_at(done + sizeof seed));
  }
  if (done != bytes.size()) even = fold_product(even ^ word_at(done));
  return fold_product(even) ^ odd;
}

constexpr std::uint64_t fold(__uint128_t value) {
  return static_cast<std::uint64_t>(value) ^ (static_cast<std::uint64_t>(value >> 64) * golden_gamma);
}

}  // namespace shmcheck::sim
