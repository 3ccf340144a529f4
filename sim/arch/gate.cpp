#include "shmcheck/sim/arch/gate.hpp"

#include <cstring>

namespace shmcheck::sim {

Gate* shmcheck_gate = nullptr;

namespace {

template <std::size_t Length>
std::uint64_t write_with_operand(std::uint64_t at, const std::array<std::uint8_t, Length>& code,
                                 std::uint64_t operand) {
  std::memcpy(reinterpret_cast<void*>(at), code.data(), Length);
  std::memcpy(reinterpret_cast<void*>(at + Length), &operand, sizeof operand);
  return at + Length + sizeof operand;
}

}  // namespace

void write_far_jump(std::uint64_t at, std::uint64_t target) {
  constexpr std::array<std::uint8_t, 6> jump_through_next_word{0xff, 0x25, 0, 0, 0, 0};
  write_with_operand(at, jump_through_next_word, target);
}

void write_gate_entry(std::uint64_t at, void (*enter)(), std::uint64_t model) {
  constexpr std::array<std::uint8_t, 2> move_to_r11{0x49, 0xbb};
  write_far_jump(write_with_operand(at, move_to_r11, model), reinterpret_cast<std::uint64_t>(enter));
}

}  // namespace shmcheck::sim
