#include "shmcheck/sim/arch/unset_checks.hpp"

#include <charconv>
#include <map>

#include "shmcheck/sim/arch/instruction.hpp"

namespace shmcheck::sim::arch {
namespace {

/// How far the prologue that starts at `address` lowers the stack pointer for the function's locals.
std::uint64_t frame_bytes(const ElfFile& file, std::uint64_t address, std::uint64_t end) {
  std::uint64_t pushed = 0;
  std::uint64_t reserved = 0;
  // A large frame is probed by a loop that runs down to r11.
  bool has_loop = false;
  for (auto each = Instruction::decode(address, file.bytes_at(address)); each && each->address < end;
       each = Instruction::decode(each->end(), file.bytes_at(each->end()))) {
    const ZydisMnemonic mnemonic = each->info.mnemonic;
    const bool is_constant = each->operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    if (mnemonic == ZYDIS_MNEMONIC_CALL || mnemonic == ZYDIS_MNEMONIC_RET) break;
    if (mnemonic == ZYDIS_MNEMONIC_PUSH) {
      // `push %rax` makes a frame of eight bytes.
      (each->has_register(0, ZYDIS_REGISTER_RAX) ? reserved : pushed) += sizeof(std::uint64_t);
    } else if (mnemonic == ZYDIS_MNEMONIC_AND && is_constant && each->has_register(0, ZYDIS_REGISTER_RSP)) {
      reserved -= each->operands[1].imm.value.u;
    } else if (mnemonic == ZYDIS_MNEMONIC_SUB && is_constant && each->has_register(0, ZYDIS_REGISTER_R11)) {
      reserved += each->operands[1].imm.value.u;
      has_loop = true;
    } else if (mnemonic == ZYDIS_MNEMONIC_SUB && is_constant && each->has_register(0, ZYDIS_REGISTER_RSP)) {
      if (!std::exchange(has_loop, false)) reserved += each->operands[1].imm.value.u;
    }
  }
  return reserved == 0 ? 0 : pushed + reserved;
}

/// Only a function whose frame has no fixed size ends with `mov %rbp, %rsp` or `lea N(%rbp), %rsp`. Such
/// bytes inside another instruction do no harm.
bool may_call_alloca(std::span<const std::uint8_t> code) {
  const std::string_view text(reinterpret_cast<const char*>(code.data()), code.size());
  return text.find("\x48\x89\xec") != std::string_view::npos ||
         text.find("\x48\x8d\x65") != std::string_view::npos;
}

}  // namespace

std::vector<CallPatch> frame_fill_patches(const ElfFile& file, std::span<const ElfFile::Symbol> functions) {
  const auto hook = std::ranges::find(functions, entry_hook_name, &ElfFile::Symbol::name);
  if (hook == functions.end()) return {};
  constexpr std::string_view prefix = "__shmcheck_fill_frame_";
  std::map<std::uint64_t, std::uint64_t> routines;
  for (const auto& [range, name] : functions) {
    std::uint64_t bytes = 0;
    if (name.starts_with(prefix) &&
        std::from_chars(name.begin() + prefix.size(), name.end(), bytes).ec == std::errc())
      routines[bytes] = range.begin;
  }

  std::vector<CallPatch> patches;
  for (const auto& [range, name] : functions) {
    auto call = Instruction::decode(range.begin, file.bytes_at(range.begin));
    if (call && call->info.mnemonic == ZYDIS_MNEMONIC_ENDBR64)
      call = Instruction::decode(call->end(), file.bytes_at(call->end()));
    if (!call || call->info.mnemonic != ZYDIS_MNEMONIC_CALL || call->target() != hook->range.begin) continue;
    constexpr std::uint64_t alloca_bytes = 4096;
    const std::span<const std::uint8_t> code = file.bytes_at(range.begin);
    const std::uint64_t bytes =
        frame_bytes(file, call->end(), range.end) +
        (may_call_alloca(code.first(std::min(code.size(), range.end - range.begin))) ? alloca_bytes : 0);
    const auto routine = routines.lower_bound(bytes);
    if (bytes != 0 && routine != routines.end())
      patches.push_back(
          {call->end() - sizeof(std::int32_t), static_cast<std::int32_t>(routine->second - call->end())});
  }
  return patches;
}

}  // namespace shmcheck::sim::arch
