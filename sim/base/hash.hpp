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

constexpr std::uint64_t fold(__uint128_t value) {
  return static_cast<std::uint64_t>(value) ^ (static_cast<std::uint64_t>(value >> 64) * golden_gamma);
}

}  // namespace shmcheck::sim
