#include "shmcheck/sim/arch/gate.hpp"

#include <cstring>

namespace shmcheck::sim {

Gate* shmcheck_gate = nullptr;
decltype(shmcheck_on_diversion) shmcheck_on_diversion = nullptr;

namespace {

template <std::size_t Length>
std::uint64_t write_with_operand(std::uint64_t at, const std::array<std::uint8_t, Length>& code,
                                 std::uint64_t operand) {
  std::memcpy(reinterpret_cast<void*>(at), code.data(), Length);
  std::memcpy(reinterpret_cast<void*>(at + Length), &operand, sizeof operand);
  return at + Length + sizeof operand;
}

}  // namespace

model::Registers registers_of(const arch::Cpu& cpu, std::uint64_t rsp, std::uint64_t rip) {
  using enum arch::Gpr;
  return {cpu.gprs[Rbx], cpu.gprs[Rbp], cpu.gprs[R12], cpu.gprs[R13], cpu.gprs[R14], cpu.gprs[R15], rsp, rip};
}

void load_registers(arch::Cpu& cpu, const model::Registers& registers) {
  using enum arch::Gpr;
  const auto [rbx, rbp, r12, r13, r14, r15, rsp, rip] = registers;
  for (const auto& [reg, value] :
       {std::pair(Rbx, rbx), {Rbp, rbp}, {R12, r12}, {R13, r13}, {R14, r14}, {R15, r15}, {Rsp, rsp}})
    cpu.gprs[reg] = value;
  cpu.rip = rip;
}

void write_far_jump(std::uint64_t at, std::uint64_t target) {
  constexpr std::array<std::uint8_t, 6> jump_through_next_word{0xff, 0x25, 0, 0, 0, 0};
  write_with_operand(at, jump_through_next_word, target);
}

void write_gate_entry(std::uint64_t at, void (*enter)(), std::uint64_t model) {
  constexpr std::array<std::uint8_t, 2> move_to_r11{0x49, 0xbb};
  write_far_jump(write_with_operand(at, move_to_r11, model), reinterpret_cast<std::uint64_t>(enter));
}

}  // namespace shmcheck::sim
