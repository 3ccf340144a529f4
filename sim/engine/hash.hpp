// Integer hashing that is the same on every machine: the finaliser of SplitMix64.
#pragma once

#include <cstdint>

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

}  // namespace shmcheck::sim
