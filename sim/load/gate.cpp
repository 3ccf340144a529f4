#include "shmcheck/sim/load/gate.hpp"

#include <sys/mman.h>

#include <array>
#include <cstring>

#include "shmcheck/sim/memory/layout.hpp"

namespace shmcheck::sim {

extern "C" {
Gate* shmcheck_gate = nullptr;
// Each calls the model whose address is in r11, in the way that its `Import::Kind` says.
void shmcheck_enter();
void shmcheck_enter_access();
void shmcheck_enter_wide();
}

namespace {

template <std::size_t Length>
std::uint64_t write_with_operand(std::uint64_t at, const std::array<std::uint8_t, Length>& code,
                                 std::uint64_t operand) {
  std::memcpy(layout::pointer(at), code.data(), Length);
  std::memcpy(layout::pointer(at + Length), &operand, sizeof operand);
  return at + Length + sizeof operand;
}

}  // namespace

void write_far_jump(std::uint64_t at, std::uint64_t target) {
  constexpr std::array<std::uint8_t, 6> jump_through_next_word{0xff, 0x25, 0, 0, 0, 0};
  write_with_operand(at, jump_through_next_word, target);
}

GateTable::GateTable() : pages_(layout::gates, layout::gates_bytes, PROT_READ | PROT_WRITE | PROT_EXEC) {}

std::uint64_t GateTable::entry_for(const Import& model) {
  constexpr std::uint64_t entry_bytes = 32;
  const auto [entry, is_new] =
      entries_.try_emplace(model.target, layout::gates + entries_.size() * entry_bytes);
  if (is_new) {
    constexpr std::array<std::uint8_t, 2> move_to_r11{0x49, 0xbb};
    auto* enter = model.kind == Import::Kind::WideModel    ? shmcheck_enter_wide
                  : model.kind == Import::Kind::AccessHook ? shmcheck_enter_access
                                                           : shmcheck_enter;
    write_far_jump(write_with_operand(entry->second, move_to_r11, model.target),
                   reinterpret_cast<std::uint64_t>(enter));
  }
  return entry->second;
}

}  // namespace shmcheck::sim
