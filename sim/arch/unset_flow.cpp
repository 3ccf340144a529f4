// Where there is no exact rule, an integer or scalar result is unset if any input is. Packed and x87
// arithmetic gives set results, since compilers let it work on lanes that they never use.
#include "shmcheck/sim/arch/unset_flow.hpp"

#include <bit>
#include <cstring>
#include <optional>
#include <string_view>

#include "shmcheck/sim/arch/single_step.hpp"

namespace shmcheck::sim::arch {
namespace {

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

Bytes resized(Bytes bytes, unsigned size, bool extends_sign = false) {
  const UnsetByte top = bytes.unset[bytes.size - 1];
  const UnsetByte filler{.bits = extends_sign && (top.bits & 0x80) != 0 ? 0xffU : 0U, .origin = top.origin};
  for (unsigned index = bytes.size; index < size; ++index) bytes.unset[index] = filler;
  bytes.size = size;
  return bytes;
}

Bytes constant(unsigned size, std::uint64_t value) {
  Bytes bytes{size};
  std::memcpy(bytes.values.data(), &value, sizeof value);
  return bytes;
}

/// Bytes that move whole keep their origins.
Bytes shifted(const Bytes& bytes, ZydisMnemonic mnemonic, unsigned count) {
  const unsigned width = 8 * bytes.size;
  const bool rotates =
      mnemonic == ZYDIS_MNEMONIC_ROL || mnemonic == ZYDIS_MNEMONIC_ROR || mnemonic == ZYDIS_MNEMONIC_RORX;
  const bool goes_left =
      mnemonic == ZYDIS_MNEMONIC_SHL || mnemonic == ZYDIS_MNEMONIC_SHLX || mnemonic == ZYDIS_MNEMONIC_ROL;
  const bool keeps_sign = mnemonic == ZYDIS_MNEMONIC_SAR || mnemonic == ZYDIS_MNEMONIC_SARX;
  Bytes result{bytes.size};
  for (unsigned to = 0; to < width; ++to) {
    unsigned from = goes_left ? to - count : to + count;
    if (rotates) from %= width;
    const bool is_moved = from < width;
    if (keeps_sign && !is_moved) from = width - 1;
    if (from >= width || (bytes.unset[from / 8].bits >> (from % 8) & 1U) == 0) continue;
    const auto bits = static_cast<std::uint8_t>(result.unset[to / 8].bits | 1U << (to % 8));
    UnsetByte& byte = result.unset[to / 8] = bytes.unset[from / 8];
    byte.bits = bits;
    if (count % 8 != 0 || !is_moved) byte.is_linear = 0;
  }
  return result;
}

class Flow {
 public:
  Flow(const Runnable& runnable, ShadowedCpu& cpu, UnsetMemory& memory)
      : runnable_(runnable),
        instruction_(*runnable.instruction),
        info_(instruction_.info),
        cpu_(cpu),
        memory_(memory) {}

  void run() {
    for (int index = 0; index < info_.operand_count; ++index) {
      if (is_memory(index)) addresses_[index] = MemoryOperand(instruction_, operand(index)).address(cpu_);
    }
    if (info_.meta.isa_ext != ZYDIS_ISA_EXT_X87) runnable_.registers >> gpr_count != 0 ? vector() : integer();
    runnable_.run(&cpu_);
    if (by_value_) trace_shuffled_bytes();
    if (flags_from_) conditions_ = conditions_of_result(*flags_from_);
    if (runnable_.writes_flags) cpu_.conditions = conditions_;
    for (int index = 0; index < info_.operand_count; ++index) {
      if (is_data(index) && (operand(index).actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) write(index);
    }
  }

 private:
  [[nodiscard]] const ZydisDecodedOperand& operand(int index) const { return instruction_.operands[index]; }
  [[nodiscard]] unsigned size(int index) const { return operand(index).size / 8; }
  [[nodiscard]] int number(int index) const {
    return operand(index).type == ZYDIS_OPERAND_TYPE_REGISTER ? register_number(operand(index).reg.value)
                                                              : no_register;
  }
  [[nodiscard]] bool is_memory(int index) const {
    return operand(index).type == ZYDIS_OPERAND_TYPE_MEMORY &&
           operand(index).mem.type == ZYDIS_MEMOP_TYPE_MEM;
  }
  [[nodiscard]] bool is_data(int index) const { return is_memory(index) || number(index) != no_register; }
  [[nodiscard]] bool is_input(int index) const {
    return is_data(index) && (operand(index).actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
  }
  [[nodiscard]] bool are_same_register(int first, int second) const {
    return number(first) != no_register && instruction_.has_register(second, operand(first).reg.value);
  }
  [[nodiscard]] unsigned offset(int index) const {
    const ZydisRegister reg = operand(index).reg.value;
    return reg >= ZYDIS_REGISTER_AH && reg <= ZYDIS_REGISTER_BH ? 1 : 0;
  }
  /// A vector register counts whole, since its operand's size does not say which part is meant.
  [[nodiscard]] unsigned whole_size(int index) const {
    return number(index) >= gpr_count
               ? ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, operand(index).reg.value) / 8
               : size(index);
  }

  [[nodiscard]] Bytes in(int index, unsigned bytes) const {
    if (is_memory(index)) return bytes_at(memory_, addresses_[index], std::min(bytes, vector_bytes));
    if (number(index) != no_register) return cpu_.get(number(index), bytes, offset(index));
    return constant(bytes, operand(index).imm.value.u);
  }
  [[nodiscard]] Bytes in(int index) const { return in(index, size(is_data(index) ? index : 0)); }

  void write(int index) {
    std::optional<Bytes>& given = outputs_[index];
    if (!given && is_memory(index)) return memory_.set(addresses_[index], size(index));
    Bytes bytes = given.value_or(Bytes{size(index)});
    if (is_memory(index)) {
      std::memcpy(bytes.values.data(), reinterpret_cast<const void*>(addresses_[index]), bytes.size);
      return memory_.store(addresses_[index], bytes);
    }
    if (number(index) < gpr_count && bytes.size == 4) bytes = resized(bytes, 8);
    if (number(index) >= gpr_count && info_.encoding == ZYDIS_INSTRUCTION_ENCODING_VEX)
      bytes = resized(bytes, vector_bytes);
    cpu_.put(number(index), bytes, offset(index));
  }

  /// The conditions of addition and the like that come from the carry depend on every bit.
  [[nodiscard]] UnsetConditions conditions_of_result(const Bytes& result) const {
    std::uint64_t value = 0;
    if (is_memory(0)) std::memcpy(&value, reinterpret_cast<const void*>(addresses_[0]), size(0));
    if (number(0) != no_register) value = cpu_.gprs[number(0)] >> (8 * offset(0));
    UnsetConditions conditions = UnsetConditions::of_result(result, value);
    conditions.bits |= conditions_.bits;
    if (conditions.cause.bits == 0) conditions.cause = conditions_.cause;
    return conditions;
  }

  [[nodiscard]] UnsetByte condition_cause(unsigned condition) const {
    return (cpu_.conditions.bits & condition) != 0 ? cpu_.conditions.cause : UnsetByte{};
  }
  [[nodiscard]] UnsetByte own_condition_cause() const {
    return condition_cause(1U << runnable_.condition / 2);
  }

  void spread_to_outputs(UnsetByte cause) {
    for (int index = 0; index < info_.operand_count; ++index) {
      if (is_data(index) && size(index) <= vector_bytes && number(index) != Rsp)
        outputs_[index] = spread(size(index), cause);
    }
    if (cause.bits != 0) conditions_ = {UnsetConditions::All, cause};
  }

  [[nodiscard]] UnsetByte cause_among_inputs(int first = 0, unsigned most_bytes = vector_bytes) const {
    for (int index = first; index < info_.operand_count; ++index) {
      if (!is_input(index)) continue;
      const UnsetByte cause = in(index, std::min(size(index), most_bytes)).first_unset();
      if (cause.bits != 0) return cause;
    }
    return {};
  }

  void arithmetic(const Bytes& result) {
    outputs_[0] = flags_from_ = result;
    if (!result.is_set()) {
      conditions_ = {UnsetConditions::Overflow | UnsetConditions::Below | UnsetConditions::BelowOrEqual,
                     result.first_unset()};
    }
  }

  void integer() {
    if (info_.meta.category == ZYDIS_CATEGORY_SETCC) {
      const UnsetByte cause = own_condition_cause();
      outputs_[0] = Bytes::derived(1, cause.bits != 0 ? 1 : 0, cause);
    } else if (info_.meta.category == ZYDIS_CATEGORY_CMOV) {
      conditional_move();
    } else if (!move() && !logic() && !sum() && !shift()) {
      spread_to_outputs(cause_among_inputs());
    }
  }

  void conditional_move() {
    const Bytes kept = in(0);
    const Bytes moved = in(1);
    const UnsetByte cause = own_condition_cause();
    outputs_[0] =
        cause.bits == 0
            ? (condition_holds(runnable_.condition, cpu_) ? moved : kept)
            : Bytes::derived(kept.size, (kept.number() ^ moved.number()) | kept.mask() | moved.mask(), cause);
  }

  bool move() {
    switch (info_.mnemonic) {
      case ZYDIS_MNEMONIC_MOV:
      case ZYDIS_MNEMONIC_MOVZX:
      case ZYDIS_MNEMONIC_MOVSB:
      case ZYDIS_MNEMONIC_MOVSW:
      case ZYDIS_MNEMONIC_MOVSD:
      case ZYDIS_MNEMONIC_MOVSQ:
      case ZYDIS_MNEMONIC_STOSB:
      case ZYDIS_MNEMONIC_STOSW:
      case ZYDIS_MNEMONIC_STOSD:
      case ZYDIS_MNEMONIC_STOSQ: outputs_[0] = resized(in(1), size(0)); return true;
      case ZYDIS_MNEMONIC_MOVSX:
      case ZYDIS_MNEMONIC_MOVSXD:
      case ZYDIS_MNEMONIC_CBW:
      case ZYDIS_MNEMONIC_CWDE:
      case ZYDIS_MNEMONIC_CDQE: outputs_[0] = resized(in(1), size(0), true); return true;
      case ZYDIS_MNEMONIC_CDQ:
      case ZYDIS_MNEMONIC_CQO: outputs_[0] = shifted(in(1), ZYDIS_MNEMONIC_SAR, 8 * size(1) - 1); return true;
      case ZYDIS_MNEMONIC_PUSH: outputs_[2] = in(0, size(2)); return true;
      case ZYDIS_MNEMONIC_POP: outputs_[0] = in(2); return true;
      case ZYDIS_MNEMONIC_LEAVE: outputs_[1] = in(0); return true;
      case ZYDIS_MNEMONIC_XCHG:
        outputs_[0] = in(1);
        outputs_[1] = in(0);
        return true;
      case ZYDIS_MNEMONIC_BSWAP:
      case ZYDIS_MNEMONIC_MOVBE:
        outputs_[0] = in(info_.operand_count - 1);
        std::reverse(outputs_[0]->unset.begin(), outputs_[0]->unset.begin() + size(0));
        return true;
      // Saved flags come back as set ones.
      case ZYDIS_MNEMONIC_LAHF:
      case ZYDIS_MNEMONIC_SAHF:
      case ZYDIS_MNEMONIC_PUSHFQ:
      case ZYDIS_MNEMONIC_POPFQ: return true;
      default: return false;
    }
  }

  bool logic() {
    switch (info_.mnemonic) {
      case ZYDIS_MNEMONIC_AND: outputs_[0] = flags_from_ = combine(Bitwise::And, in(0), in(1)); return true;
      case ZYDIS_MNEMONIC_OR: outputs_[0] = flags_from_ = combine(Bitwise::Or, in(0), in(1)); return true;
      case ZYDIS_MNEMONIC_XOR:
        if (!are_same_register(0, 1)) outputs_[0] = flags_from_ = combine(Bitwise::Xor, in(0), in(1));
        return true;
      case ZYDIS_MNEMONIC_ANDN:
        outputs_[0] = flags_from_ = combine(Bitwise::And, inverted(in(1)), in(2));
        return true;
      case ZYDIS_MNEMONIC_NOT: outputs_[0] = inverted(in(0)); return true;
      case ZYDIS_MNEMONIC_TEST:
        conditions_ =
            UnsetConditions::of_result(combine(Bitwise::And, in(0), in(1)), in(0).number() & in(1).number());
        return true;
      case ZYDIS_MNEMONIC_BT:
      case ZYDIS_MNEMONIC_BTC:
      case ZYDIS_MNEMONIC_BTR:
      case ZYDIS_MNEMONIC_BTS: one_bit(); return true;
      case ZYDIS_MNEMONIC_BZHI:
        if (!in(2, 1).is_set()) return false;
        outputs_[0] = flags_from_ = combine(Bitwise::And, in(1), low_bits(in(2, 1).number()));
        return true;
      case ZYDIS_MNEMONIC_BSF:
      case ZYDIS_MNEMONIC_TZCNT:
        return std::countr_zero(in(1).number() & ~in(1).mask()) < std::countr_zero(in(1).mask());
      default: return false;
    }
  }

  [[nodiscard]] Bytes low_bits(std::uint64_t count) const {
    return constant(size(0), count < 64 ? (std::uint64_t{1} << count) - 1 : ~std::uint64_t{0});
  }

  void one_bit() {
    const Bytes word = in(0);
    const Bytes position = in(1, 1);
    if ((position.mask() & (8 * word.size - 1)) != 0) return spread_to_outputs(position.first_unset());
    const Bytes bit = constant(word.size, std::uint64_t{1} << position.number() % (8 * word.size));
    const UnsetByte cause = combine(Bitwise::And, word, bit).first_unset();
    if (cause.bits != 0) conditions_ = {UnsetConditions::Below, cause};
    outputs_[0] = info_.mnemonic == ZYDIS_MNEMONIC_BTC ? combine(Bitwise::Xor, word, bit)
                                                       : combine(Bitwise::Or, word, bit);
  }

  bool sum() {
    switch (info_.mnemonic) {
      case ZYDIS_MNEMONIC_ADD:
        arithmetic(are_same_register(0, 1) ? shifted(in(0), ZYDIS_MNEMONIC_SHL, 1) : add(in(0), in(1)));
        return true;
      case ZYDIS_MNEMONIC_INC: arithmetic(add(in(0), constant(size(0), 1))); return true;
      case ZYDIS_MNEMONIC_DEC: arithmetic(subtract(in(0), constant(size(0), 1))); return true;
      case ZYDIS_MNEMONIC_NEG: difference(constant(size(0), 0), in(0)); return true;
      case ZYDIS_MNEMONIC_SUB:
      case ZYDIS_MNEMONIC_CMP:
        if (!are_same_register(0, 1)) difference(in(0), in(1));
        return true;
      case ZYDIS_MNEMONIC_ADC:
      case ZYDIS_MNEMONIC_SBB: {
        const UnsetByte carry = condition_cause(UnsetConditions::Below);
        const bool is_carry_alone = info_.mnemonic == ZYDIS_MNEMONIC_SBB && are_same_register(0, 1);
        spread_to_outputs(carry.bits != 0 || is_carry_alone ? carry : cause_among_inputs());
        return true;
      }
      case ZYDIS_MNEMONIC_LEA: address_sum(); return true;
      case ZYDIS_MNEMONIC_IMUL: {
        // The low bits of a product do not depend on the high bits of its factors.
        const int last = info_.operand_count_visible - 1;
        if (last == 0) return false;
        const std::uint64_t mask = in(last - 1).mask() | in(last).mask();
        arithmetic(Bytes::derived(size(0), mask | -mask, cause_among_inputs()));
        return true;
      }
      default: return false;
    }
  }

  void difference(Bytes left, Bytes right) {
    cancel_copies(left, right);
    outputs_[0] = subtract(left, right);
    conditions_ = UnsetConditions::of_comparison(left, right);
  }

  void address_sum() {
    const MemoryOperand terms(instruction_, operand(1));
    const auto with_value = [](Bytes bytes, std::uint64_t value) {
      std::memcpy(bytes.values.data(), &value, sizeof value);
      return bytes;
    };
    Bytes total = terms.base == no_register ? Bytes{size(0)} : cpu_.get(terms.base, size(0));
    if (terms.index != no_register) {
      const std::uint64_t term = cpu_.gprs[terms.index] * terms.scale;
      const Bytes scaled = shifted(cpu_.get(terms.index, size(0)), ZYDIS_MNEMONIC_SHL,
                                   std::countr_zero(static_cast<unsigned>(terms.scale)));
      total = with_value(add(total, with_value(scaled, term)), total.number() + term);
    }
    outputs_[0] = add(total, constant(size(0), terms.displacement));
  }

  bool shift() {
    int value = 0;
    switch (info_.mnemonic) {
      case ZYDIS_MNEMONIC_SHL:
      case ZYDIS_MNEMONIC_SHR:
      case ZYDIS_MNEMONIC_SAR:
      case ZYDIS_MNEMONIC_ROL:
      case ZYDIS_MNEMONIC_ROR: break;
      case ZYDIS_MNEMONIC_SHLX:
      case ZYDIS_MNEMONIC_SHRX:
      case ZYDIS_MNEMONIC_SARX:
      case ZYDIS_MNEMONIC_RORX: value = 1; break;
      default: return false;
    }
    const unsigned count_bits = size(0) == 8 ? 63 : 31;
    const Bytes count = in(value + 1, 1);
    if ((count.mask() & count_bits) != 0) return false;
    outputs_[0] = flags_from_ = shifted(in(value), info_.mnemonic, count.values[0] & count_bits);
    return true;
  }

  void vector() {
    std::string_view name = ZydisMnemonicGetString(info_.mnemonic);
    const bool is_vex = info_.encoding == ZYDIS_INSTRUCTION_ENCODING_VEX;
    if (is_vex) name.remove_prefix(1);
    // With VEX, an operation of two inputs has a separate destination.
    const int first = is_vex ? 1 : 0;
    const bool is_scalar = name.ends_with("ss") || name.ends_with("sd");
    if (info_.operand_count_visible == 2 && name != "movddup" &&
        starts_with_any(name, {"movap", "movup", "movd", "movq", "movss", "movsd", "lddqu"})) {
      outputs_[0] = resized(in(1), size(0));
    } else if (starts_with_any(name, {"pandn", "andn"})) {
      outputs_[0] = combine(Bitwise::And, inverted(in(first)), in(first + 1));
    } else if (starts_with_any(name, {"pand", "and", "por", "or"})) {
      outputs_[0] = combine(name.find("and") <= 1 ? Bitwise::And : Bitwise::Or, in(first), in(first + 1));
    } else if (starts_with_any(name, {"pxor", "xor"})) {
      if (!are_same_register(first, first + 1)) outputs_[0] = combine(Bitwise::Xor, in(first), in(first + 1));
    } else if (starts_with_any(name,
                               {"movh",  "movl",  "movs",       "movddup",   "punpck",  "unpck",   "pshuf",
                                "shuf",  "pinsr", "pextr",      "insert",    "extract", "palignr", "pblend",
                                "blend", "perm",  "pbroadcast", "broadcast", "pslldq",  "psrldq"})) {
      note_shuffled_bytes();
    } else if (starts_with_any(name, {"cvts", "cvtts", "sqrts", "rounds"})) {
      // Only the last input counts. An earlier one gives the result its upper part.
      const int source = info_.operand_count_visible - (name.starts_with("round") ? 2 : 1);
      outputs_[0] = spread(std::min(size(0), 8U), in(source, std::min(size(source), 8U)).first_unset());
    } else if (is_scalar && !name.starts_with('p')) {
      const unsigned element_bytes = name.ends_with("ss") ? 4 : 8;
      spread_to_outputs(cause_among_inputs(0, element_bytes));
      outputs_[0] = resized(resized(*outputs_[0], element_bytes), size(0));
    }
  }

  // An instruction that only rearranges bytes needs no rule of its own: their values tell where they went.
  void note_shuffled_bytes() {
    by_value_.emplace();
    for (const bool wants_unset : {true, false}) {
      for (int index = 0; index < info_.operand_count; ++index) {
        if (!is_input(index) && (number(index) < gpr_count || size(index) == whole_size(index))) continue;
        const Bytes bytes = in(index, whole_size(index));
        for (unsigned at = 0; at < bytes.size; ++at) {
          if ((bytes.unset[at].bits != 0) == wants_unset)
            (*by_value_)[bytes.values[at]] = {.bits = bytes.unset[at].bits, .origin = bytes.unset[at].origin};
        }
      }
    }
    // Some fill with zeros.
    (*by_value_)[0] = {};
  }

  void trace_shuffled_bytes() {
    Bytes result = in(0, whole_size(0));
    for (unsigned at = 0; at < result.size; ++at) result.unset[at] = (*by_value_)[result.values[at]];
    outputs_[0] = result;
  }

  const Runnable& runnable_;
  const Instruction& instruction_;
  const ZydisDecodedInstruction& info_;
  ShadowedCpu& cpu_;
  UnsetMemory& memory_;
  std::array<std::uint64_t, ZYDIS_MAX_OPERAND_COUNT> addresses_{};
  /// A written operand that has nothing here becomes set.
  std::array<std::optional<Bytes>, ZYDIS_MAX_OPERAND_COUNT> outputs_;
  UnsetConditions conditions_;
  /// The result, if the conditions also depend on its value.
  std::optional<Bytes> flags_from_;
  std::optional<std::array<UnsetByte, 256>> by_value_;
};

}  // namespace

Bytes ShadowedCpu::get(int number, unsigned size, unsigned offset) const {
  Bytes bytes{size};
  const auto* first = number < gpr_count ? reinterpret_cast<const std::uint8_t*>(&gprs[number])
                                         : vectors[number - gpr_count].data();
  std::copy_n(first + offset, size, bytes.values.begin());
  if ((unset_registers >> number & 1U) != 0) std::copy_n(&unset[number][offset], size, bytes.unset.begin());
  return bytes;
}

void ShadowedCpu::put(int number, const Bytes& bytes, unsigned offset) {
  const std::uint32_t bit = 1U << number;
  if ((unset_registers & bit) == 0) {
    if (bytes.is_set()) return;
    unset[number] = {};
  }
  std::copy_n(bytes.unset.begin(), bytes.size, &unset[number][offset]);
  const bool has_unset = std::ranges::any_of(unset[number], [](UnsetByte byte) { return byte.bits != 0; });
  unset_registers = has_unset ? unset_registers | bit : unset_registers & ~bit;
}

Bytes bytes_at(UnsetMemory& memory, std::uint64_t address, unsigned size) {
  Bytes bytes{size};
  std::memcpy(bytes.values.data(), reinterpret_cast<const void*>(address), size);
  memory.load(address, bytes);
  return bytes;
}

void run_with_unset_bits(const Runnable& runnable, ShadowedCpu& cpu, UnsetMemory& memory) {
  Flow(runnable, cpu, memory).run();
}

}  // namespace shmcheck::sim::arch
