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

/// Whether an instruction of a loop can neither leave it nor have an effect that lasts.
bool stays_within(const Instruction& instruction, AddressRange loop, bool frame_lasts) {
  const ZydisDecodedInstruction& info = instruction.info;
  if (info.mnemonic == ZYDIS_MNEMONIC_NOP || info.mnemonic == ZYDIS_MNEMONIC_PAUSE || is_fence(instruction))
    return true;
  if (info.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE)
    return info.mnemonic != ZYDIS_MNEMONIC_CALL && loop.contains(instruction.target().value_or(loop.end));
  constexpr std::array trapping{ZYDIS_MNEMONIC_DIV,  ZYDIS_MNEMONIC_IDIV, ZYDIS_MNEMONIC_UD2,
                                ZYDIS_MNEMONIC_INT3, ZYDIS_MNEMONIC_INT,  ZYDIS_MNEMONIC_HLT};
  const auto is_own = [&](const ZydisDecodedOperand& operand) {
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) return operand.reg.value != ZYDIS_REGISTER_RSP;
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || operand.mem.type == ZYDIS_MEMOP_TYPE_AGEN) return true;
    const bool is_in_frame =
        operand.mem.index == ZYDIS_REGISTER_NONE &&
        (operand.mem.base == ZYDIS_REGISTER_RBP || operand.mem.base == ZYDIS_REGISTER_RSP);
    return operand.actions == ZYDIS_OPERAND_ACTION_READ
               ? is_in_frame || operand.mem.base == ZYDIS_REGISTER_RIP
               : is_in_frame && !frame_lasts;
  };
  return !is_hidden(info) && std::ranges::count(trapping, info.mnemonic) == 0 &&
         std::ranges::all_of(std::span(instruction.operands).first(info.operand_count), is_own);
}

bool is_endless(const ElfFile& file, AddressRange loop, bool frame_lasts) {
  for (std::uint64_t address = loop.begin; address != loop.end;) {
    const auto instruction = Instruction::decode(address, file.bytes_at(address).first(loop.end - address));
    if (!instruction || !stays_within(*instruction, loop, frame_lasts)) return false;
    address = instruction->end();
  }
  return true;
}

void scan(const ElfFile& file, AddressRange range, bool frame_lasts, std::vector<HiddenInstruction>& found) {
  const std::span<const std::uint8_t> code = file.bytes_at(range.begin);
  const std::size_t size = std::min(code.size(), range.end - range.begin);
  std::uint64_t after_last_call = range.begin;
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
    const std::uint64_t address = range.begin + offset;
    offset += info.length;
    const AddressRange loop{range.begin + offset + info.raw.imm[0].value.u, range.begin + offset};
    if (info.mnemonic == ZYDIS_MNEMONIC_CALL) after_last_call = loop.end;
    if (info.mnemonic == ZYDIS_MNEMONIC_JMP && info.raw.imm[0].is_relative != 0 && loop.begin <= address &&
        loop.begin >= after_last_call && is_endless(file, loop, frame_lasts))
      found.push_back({address, info.length, false, "jmp", true});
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

  // A signal's handler can jump out of a loop, to code that reads the loop's volatile variables.
  const bool frame_lasts = std::ranges::any_of(file.imports(), [](const ElfFile::Symbol& import) {
    return import.name.find("longjmp") != std::string_view::npos;
  });
  std::vector<HiddenInstruction> found;
  std::uint64_t scanned_to = 0;
  for (const AddressRange range : ranges) {
    // Ranges overlap: every unit that uses an inline function lists its one copy.
    if (range.end <= scanned_to) continue;
    scan(file, {std::max(range.begin, scanned_to), range.end}, frame_lasts, found);
    scanned_to = range.end;
  }
  return found;
}

}  // namespace shmcheck::sim
