#include "shmcheck/sim/arch/hooked_copy.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "shmcheck/sim/arch/hook_calls.hpp"

namespace shmcheck::sim {
namespace {

using arch::CodeWriter;
using arch::Instruction;
using arch::LibraryAccess;

constexpr int near_jump = 0xe9;
constexpr std::size_t near_jump_bytes = 5;
constexpr std::size_t short_jump_bytes = 2;

/// An offset is a place in the original code, counted from its start.
class Rewriter {
 public:
  Rewriter(const ElfFile& file, AddressRange code, std::span<const ElfFile::Symbol> symbols,
           std::uint64_t address, std::uint64_t stub)
      : file_(file),
        code_(code),
        bytes_(file.bytes_at(code.begin).first(code.end - code.begin)),
        symbols_(symbols),
        writer_(result_.copy, address),
        hooks_(writer_, stub, result_.hooks),
        copied_at_(bytes_.size()),
        is_entry_(bytes_.size()),
        has_hook_(bytes_.size()) {
    // Most of this stays untouched. Growing step by step would cost more than the rewriting.
    result_.copy.reserve(8 * bytes_.size());
  }

  std::optional<HookedCopy> rewrite() && {
    for (std::uint64_t begin = code_.begin; begin < code_.end;) {
      const auto next = std::ranges::upper_bound(symbols_, begin, {}, start_of);
      const std::uint64_t end = next == symbols_.end() ? code_.end : std::min(code_.end, start_of(*next));
      if (!copy_function({begin, end})) return std::nullopt;
      begin = end;
    }
    for (const std::uint64_t table : possible_tables_) note_cases(table);
    if (!aim_jumps() || !redirect_entries()) return std::nullopt;
    result_.copied_at = std::move(copied_at_);
    return std::move(result_);
  }

 private:
  struct Jump {
    std::uint64_t end_in_copy;
    std::uint64_t original;
    std::uint64_t original_target;
  };

  struct Call {
    std::uint64_t in_copy;
    std::size_t offset;
    std::size_t length;
  };

  static std::uint64_t start_of(const ElfFile::Symbol& symbol) { return symbol.range.begin; }

  std::string_view name_at(std::uint64_t address) const {
    const auto found = std::ranges::lower_bound(symbols_, address, {}, start_of);
    return found != symbols_.end() && start_of(*found) == address ? found->name : "";
  }

  bool is_instruction(std::uint64_t address) const {
    return code_.contains(address) && copied_at_[address - code_.begin] != 0;
  }

  bool decode(AddressRange range, std::size_t& count) {
    for (std::uint64_t address = range.begin; address < range.end; address = decoded_[count++].end()) {
      if (count == decoded_.size()) decoded_.emplace_back();
      Instruction& next = decoded_[count];
      next.address = address;
      ZydisDecoderContext context;
      if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&arch::x86_decoder(), &context,
                                                      &bytes_[address - code_.begin], range.end - address,
                                                      &next.info)))
        return false;
      // Operands are most of the cost, and those of an instruction between registers are not needed.
      const bool has_operands =
          (next.info.attributes & ZYDIS_ATTRIB_HAS_MODRM) != 0
              ? next.info.raw.modrm.mod != 3 || next.info.mnemonic == ZYDIS_MNEMONIC_CALL
              : next.info.raw.imm[0].is_relative != 0 || next.info.meta.category == ZYDIS_CATEGORY_STRINGOP;
      if (has_operands) {
        ZydisDecoderDecodeOperands(&arch::x86_decoder(), &context, &next.info, next.operands.data(),
                                   next.info.operand_count);
      } else {
        next.info.operand_count = next.info.operand_count_visible = 0;
        next.operands[0].type = ZYDIS_OPERAND_TYPE_UNUSED;
      }
    }
    return true;
  }

  /// `range` includes the padding after the function.
  bool copy_function(AddressRange range) {
    std::size_t count = 0;
    if (!decode(range, count)) return false;
    const std::span<const Instruction> function = std::span(decoded_).first(count);
    const std::vector<LibraryAccess> accesses =
        library_accesses(name_at(range.begin), function, [this](std::uint64_t at) { return name_at(at); });
    hooks_.begin_function(function);
    // An exception enters at code that nothing falls into, so all such code counts as an entry, padding
    // aside.
    bool may_be_landing_pad = true;
    bool is_called_or_returned_to = true;
    for (std::size_t index = 0; index < count; ++index) {
      const Instruction& instruction = function[index];
      const std::size_t offset = instruction.address - code_.begin;
      const bool is_padding = instruction.info.mnemonic == ZYDIS_MNEMONIC_NOP;
      is_entry_[offset] = is_called_or_returned_to || (may_be_landing_pad && !is_padding);
      has_hook_[offset] = accesses[index].kind != LibraryAccess::Kind::None;
      copied_at_[offset] = static_cast<std::uint32_t>(writer_.here());
      if (!copy_instruction(function.subspan(index), accesses[index])) return false;
      is_called_or_returned_to = instruction.info.mnemonic == ZYDIS_MNEMONIC_CALL;
      may_be_landing_pad =
          is_padding ? may_be_landing_pad : is_called_or_returned_to || never_goes_on(instruction);
    }
    return true;
  }

  static bool never_goes_on(const Instruction& instruction) {
    const ZydisMnemonic mnemonic = instruction.info.mnemonic;
    return mnemonic == ZYDIS_MNEMONIC_JMP || mnemonic == ZYDIS_MNEMONIC_RET ||
           mnemonic == ZYDIS_MNEMONIC_UD2 || mnemonic == ZYDIS_MNEMONIC_INT3;
  }

  /// Copies the first of these.
  bool copy_instruction(std::span<const Instruction> rest, const LibraryAccess& access) {
    const Instruction& instruction = rest.front();
    if (access.kind == LibraryAccess::Kind::Unknown) return false;
    if (access.kind == LibraryAccess::Kind::Atomic) return hooks_.replace_atomic(instruction, access);
    if (access.kind != LibraryAccess::Kind::None) hooks_.announce(rest, access);
    if (instruction.info.mnemonic == ZYDIS_MNEMONIC_CALL) {
      copy_call(instruction);
    } else if (instruction.info.raw.imm[0].is_relative != 0) {
      return copy_jump(instruction);
    } else if (instruction.info.mnemonic != ZYDIS_MNEMONIC_NOP) {
      copy_bytes(instruction);
    }
    return true;
  }

  void copy_bytes(const Instruction& instruction) {
    const std::uint64_t start = writer_.here();
    writer_.bytes(bytes_.subspan(instruction.address - code_.begin, instruction.info.length));
    if ((instruction.info.attributes & ZYDIS_ATTRIB_IS_RELATIVE) == 0) return;
    const std::uint64_t datum = instruction.end() + instruction.info.raw.disp.value;
    writer_.set_word(start + instruction.info.raw.disp.offset, datum - writer_.here());
    if (instruction.info.mnemonic == ZYDIS_MNEMONIC_LEA) possible_tables_.push_back(datum);
  }

  /// Pushes the original return address and jumps. It keeps every register, since GCC relies on those that it
  /// knows a callee not to use.
  void copy_call(const Instruction& call) {
    calls_.push_back({writer_.here(), call.address - code_.begin, call.info.length});
    writer_.push(ZYDIS_REGISTER_RAX);
    writer_.push(ZYDIS_REGISTER_RAX);
    writer_.relative({0x48, 0x8d, 0x05}, call.end());  // lea to rax
    writer_.store(CodeWriter::at(ZYDIS_REGISTER_RSP, sizeof(std::uint64_t)), ZYDIS_REGISTER_RAX);
    writer_.pop(ZYDIS_REGISTER_RAX);
    writer_.wipe(CodeWriter::at(ZYDIS_REGISTER_RSP, -8));
    const ZydisDecodedOperand& callee = call.operands[0];
    if (const auto target = call.target()) {
      writer_.relative({near_jump}, *target);
    } else if (const auto slot = call.static_address(0)) {
      writer_.relative({0xff, 0x25}, *slot);  // jmp through
    } else if (callee.type == ZYDIS_OPERAND_TYPE_REGISTER) {
      writer_.jump_through(callee.reg.value);
    } else {
      ZydisDecodedOperandMem pointer = callee.mem;
      if (pointer.base == ZYDIS_REGISTER_RSP) pointer.disp.value += sizeof(std::uint64_t);
      writer_.jump_through(pointer);
    }
  }

  bool copy_jump(const Instruction& jump) {
    const std::uint64_t target = jump.end() + jump.info.raw.imm[0].value.u;
    const int family = jump.info.opcode & 0xf0;
    if (jump.info.mnemonic == ZYDIS_MNEMONIC_JMP) {
      writer_.relative({near_jump}, target);
    } else if (family == 0x70 || family == 0x80) {
      writer_.relative({0x0f, 0x80 | (jump.info.opcode & 0x0f)}, target);
    } else {
      return false;
    }
    // A function is entered at its original address, where the loader may put a model in its place.
    if (code_.contains(target) && name_at(target).empty())
      jumps_.push_back({writer_.here(), jump.address, target});
    return true;
  }

  bool aim_jumps() {
    return std::ranges::all_of(jumps_, [this](const Jump& jump) {
      if (!is_instruction(jump.original_target)) return false;
      writer_.set_word(jump.end_in_copy - sizeof(std::uint32_t),
                       copied_at_[jump.original_target - code_.begin] - jump.end_in_copy);
      return true;
    });
  }

  /// A `switch` has a table of distances to its cases. Taking other data for one only adds entries.
  void note_cases(std::uint64_t table) {
    std::int32_t distance = 0;
    for (auto rest = file_.bytes_at(table); rest.size() >= sizeof distance;
         rest = rest.subspan(sizeof distance)) {
      std::memcpy(&distance, rest.data(), sizeof distance);
      // A case that cannot be reached may lead to the end of the last function.
      if (table + distance == code_.end) continue;
      if (code_.contains(table) || !is_instruction(table + distance)) return;
      is_entry_[table + distance - code_.begin] = true;
    }
  }

  /// The bytes up to the next entry, as far as a near jump needs them.
  std::size_t room_at(std::size_t entry) const {
    std::size_t room = 1;
    while (room < near_jump_bytes && entry + room < bytes_.size() && !is_entry_[entry + room]) ++room;
    return room;
  }

  /// Code that is too short for a near jump and needs no hook runs where it is, up to the next entry.
  bool runs_in_place(std::size_t entry) const {
    const std::size_t room = room_at(entry);
    return room < near_jump_bytes && std::count(&has_hook_[entry], &has_hook_[entry] + room, true) == 0;
  }

  void note_targets_of_code_in_place() {
    for (bool has_new_entry = true; std::exchange(has_new_entry, false);) {
      for (const Jump& jump : jumps_) {
        std::size_t entry = jump.original - code_.begin;
        for (const std::size_t from = entry; !is_entry_[entry] && from - entry < near_jump_bytes;) --entry;
        if (is_entry_[entry] && runs_in_place(entry))
          has_new_entry |= !std::exchange(is_entry_[jump.original_target - code_.begin], true);
      }
    }
  }

  /// Any other entry with too little room makes a short jump to a near jump close by.
  bool redirect_entries() {
    note_targets_of_code_in_place();
    result_.original.assign(bytes_.begin(), bytes_.end());
    std::vector<std::uint8_t> is_taken(bytes_.size());
    std::vector<std::size_t> cramped;
    for (std::size_t entry = 0; entry < bytes_.size(); ++entry) {
      if (!is_entry_[entry]) continue;
      const std::size_t room = room_at(entry);
      std::fill_n(&is_taken[entry], room, true);
      if (room == near_jump_bytes) {
        write_near_jump(entry, entry);
      } else if (!runs_in_place(entry)) {
        if (room < short_jump_bytes) return false;
        cramped.push_back(entry);
      }
    }
    for (const std::size_t entry : cramped) {
      const auto end = static_cast<std::ptrdiff_t>(entry + short_jump_bytes);
      const auto last = is_taken.begin() + std::min<std::ptrdiff_t>(end + INT8_MAX, std::ssize(is_taken));
      const auto free = std::search_n(is_taken.begin() + std::max<std::ptrdiff_t>(end + INT8_MIN, 0), last,
                                      near_jump_bytes, false);
      if (free == last) return false;
      std::fill_n(free, near_jump_bytes, true);
      write_near_jump(free - is_taken.begin(), entry);
      result_.original[entry] = 0xeb;  // jmp
      result_.original[entry + 1] = static_cast<std::uint8_t>(free - is_taken.begin() - end);
    }
    use_intact_calls(is_taken);
    return true;
  }

  /// The copy jumps to an original call that is still whole. The processor then predicts the return.
  void use_intact_calls(std::span<const std::uint8_t> is_taken) {
    for (const Call& call : calls_) {
      if (std::ranges::count(is_taken.subspan(call.offset, call.length), true) == 0)
        writer_.set_jump(call.in_copy, code_.begin + call.offset);
    }
  }

  void write_near_jump(std::size_t offset, std::size_t entry) {
    CodeWriter(result_.original, code_.begin).set_jump(code_.begin + offset, copied_at_[entry]);
  }

  const ElfFile& file_;
  AddressRange code_;
  std::span<const std::uint8_t> bytes_;
  std::span<const ElfFile::Symbol> symbols_;
  HookedCopy result_;
  CodeWriter writer_;
  arch::HookCalls hooks_;
  /// By offset: the address of the instruction's copy, or 0 if no instruction starts there.
  std::vector<std::uint32_t> copied_at_;
  std::vector<std::uint8_t> is_entry_;
  std::vector<std::uint8_t> has_hook_;
  std::vector<Jump> jumps_;
  std::vector<Call> calls_;
  std::vector<std::uint64_t> possible_tables_;
  std::vector<Instruction> decoded_;
};

}  // namespace

std::optional<HookedCopy> make_hooked_copy(const ElfFile& file, AddressRange code,
                                           std::span<const ElfFile::Symbol> symbols, std::uint64_t address,
                                           std::uint64_t stub) {
  if (file.bytes_at(code.begin).size() < code.end - code.begin) return std::nullopt;
  return Rewriter(file, code, symbols, address, stub).rewrite();
}

}  // namespace shmcheck::sim
