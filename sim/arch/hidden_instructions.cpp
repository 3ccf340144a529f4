#include "shmcheck/sim/arch/hidden_instructions.hpp"

#include <algorithm>
#include <span>

#include "shmcheck/sim/arch/instruction.hpp"
#include "shmcheck/traces/host/elf_file.hpp"

namespace shmcheck::sim {
namespace {

using arch::Instruction;
using arch::x86_decoder;

bool is_locked(const ZydisDecodedInstruction& info) { return (info.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0; }

bool is_hidden(const ZydisDecodedInstruction& info) {
  constexpr int register_operand = 3;
  constexpr int system_call_vector = 0x80;
  switch (info.mnemonic) {
    case ZYDIS_MNEMONIC_XCHG:
      return (info.attributes & ZYDIS_ATTRIB_HAS_MODRM) != 0 && info.raw.modrm.mod != register_operand;
    case ZYDIS_MNEMONIC_INT: return (info.raw.imm[0].value.u & 0xff) == system_call_vector;
    case ZYDIS_MNEMONIC_PAUSE:
    case ZYDIS_MNEMONIC_MFENCE:
    case ZYDIS_MNEMONIC_LFENCE:
    case ZYDIS_MNEMONIC_SFENCE:
    case ZYDIS_MNEMONIC_MOVNTI:
    case ZYDIS_MNEMONIC_MOVNTQ:
    case ZYDIS_MNEMONIC_MOVNTDQ:
    case ZYDIS_MNEMONIC_MOVNTPS:
    case ZYDIS_MNEMONIC_MOVNTPD:
    case ZYDIS_MNEMONIC_MOVNTSS:
    case ZYDIS_MNEMONIC_MOVNTSD:
    case ZYDIS_MNEMONIC_VMOVNTDQ:
    case ZYDIS_MNEMONIC_VMOVNTPS:
    case ZYDIS_MNEMONIC_VMOVNTPD:
    case ZYDIS_MNEMONIC_MASKMOVQ:
    case ZYDIS_MNEMONIC_MASKMOVDQU:
    case ZYDIS_MNEMONIC_VMASKMOVDQU:
    case ZYDIS_MNEMONIC_MOVDIRI:
    case ZYDIS_MNEMONIC_MOVDIR64B:
    case ZYDIS_MNEMONIC_SYSCALL:
    case ZYDIS_MNEMONIC_SYSENTER:
    case ZYDIS_MNEMONIC_RDTSC:
    case ZYDIS_MNEMONIC_RDTSCP:
    case ZYDIS_MNEMONIC_RDRAND:
    case ZYDIS_MNEMONIC_RDSEED:
    case ZYDIS_MNEMONIC_RDPID: return true;
    default: return is_locked(info);
  }
}

bool is_fence(const Instruction& instruction) {
  const ZydisMnemonic mnemonic = instruction.info.mnemonic;
  if (mnemonic != ZYDIS_MNEMONIC_ADD && mnemonic != ZYDIS_MNEMONIC_OR)
    return mnemonic == ZYDIS_MNEMONIC_MFENCE;
  const ZydisDecodedOperandMem& word = instruction.operands[0].mem;
  return (word.base == ZYDIS_REGISTER_RSP || word.base == ZYDIS_REGISTER_RBP) &&
         word.index == ZYDIS_REGISTER_NONE && instruction.has_constant(1, 0);
}

void scan(const ElfFile& file, AddressRange range, std::vector<HiddenInstruction>& found) {
  const std::span<const std::uint8_t> code = file.bytes_at(range.begin);
  const std::size_t size = std::min(code.size(), range.end - range.begin);
  for (std::size_t offset = 0; offset < size;) {
    // Most of the cost of decoding is in the operands, which only the few hits need.
    ZydisDecodedInstruction info;
    if (!ZYAN_SUCCESS(
            ZydisDecoderDecodeInstruction(&x86_decoder(), nullptr, &code[offset], size - offset, &info))) {
      ++offset;
      continue;
    }
    if (is_hidden(info)) {
      const auto instruction = Instruction::decode(range.begin + offset, code.subspan(offset));
      found.push_back({range.begin + offset, info.length, instruction && is_fence(*instruction),
                       std::string(is_locked(info) ? "lock " : "") + ZydisMnemonicGetString(info.mnemonic)});
    }
    offset += info.length;
  }
}

}  // namespace

std::vector<HiddenInstruction> find_hidden_instructions(const std::string& program_path) {
  const ElfFile file(program_path);
  std::vector<AddressRange> ranges;
  for (const Dwarf_Die& unit : file.compile_units()) {
    for (const AddressRange range : code_ranges(unit)) ranges.push_back(range);
  }
  std::ranges::sort(ranges, {}, &AddressRange::begin);

  std::vector<HiddenInstruction> found;
  std::uint64_t scanned_to = 0;
  for (const AddressRange range : ranges) {
    // Ranges overlap: every unit that uses an inline function lists its one copy.
    if (range.end <= scanned_to) continue;
    scan(file, {std::max(range.begin, scanned_to), range.end}, found);
    scanned_to = range.end;
  }
  return found;
}

}  // namespace shmcheck::sim
