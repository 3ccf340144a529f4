#include "shmcheck/sim/arch/single_step.hpp"

#include <sys/mman.h>

#include <bit>
#include <cstring>
#include <new>

#include "shmcheck/sim/arch/unset_checks.hpp"

namespace shmcheck::sim::arch {
namespace {

constexpr std::size_t stub_chunk_bytes = std::size_t{1} << 20;
constexpr std::uint32_t status_flags =
    ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_OF;

constexpr std::uint32_t bit_of(int number) { return number == no_register ? 0 : 1U << number; }

/// Writes a function of a `Cpu*` that runs one instruction.
class StubWriter {
 public:
  StubWriter(const Runnable& runnable, std::uint32_t written) : runnable_(runnable), written_(written) {}

  /// Empty if the instruction cannot be moved.
  std::vector<std::uint8_t> write(const std::uint8_t* original) && {
    const ZydisDecodedInstruction& info = runnable_.instruction->info;
    std::vector<std::uint8_t> moved(original, original + info.length);
    const int cpu = take_free({R8, R9, R10, R11, R12, R13});
    const bool is_relative = std::ranges::any_of(runnable_.memory, &MemoryOperand::is_relative) ||
                             runnable_.instruction->static_address(1).has_value();
    const int next = is_relative ? take_free({Rsi, Rdi, Rbx, Rdx}) : no_register;
    if (is_relative && !rebase(moved, next)) return {};

    for (const Gpr reg : callee_saved_registers) {
      if ((taken_ & bit_of(reg)) != 0) emit({0x40 | reg >> 3, 0x50 | (reg & 7)});
    }
    emit({0x49, 0x89, 0xf8 | (cpu & 7)});  // mov %rdi, cpu
    cpu_ = cpu;
    if (needs_old_flags()) {
      on_cpu({0xff}, 6, offsetof(Cpu, flags));  // push
      emit({0x9d});                             // popfq
    }
    const bool uses_stack = (runnable_.registers & bit_of(Rsp)) != 0;
    if (uses_stack) on_cpu({store}, Rsp, offsetof(Cpu, host_rsp));
    if (is_relative) on_cpu({load}, next, offsetof(Cpu, rip));
    move_registers(runnable_.registers, true);
    code_.insert(code_.end(), moved.begin(), moved.end());
    move_registers(written_, false);
    if (uses_stack) on_cpu({load}, Rsp, offsetof(Cpu, host_rsp));
    if (runnable_.writes_flags) {
      emit({0x9c});                             // pushfq
      on_cpu({0x8f}, 0, offsetof(Cpu, flags));  // pop
    }
    if (is_vex() && runnable_.registers >> gpr_count != 0) emit({0xc5, 0xf8, 0x77});  // vzeroupper
    for (auto reg = callee_saved_registers.rbegin(); reg != callee_saved_registers.rend(); ++reg) {
      if ((taken_ & bit_of(*reg)) != 0) emit({0x40 | *reg >> 3, 0x58 | (*reg & 7)});
    }
    emit({0xc3});  // ret
    return std::move(code_);
  }

 private:
  static constexpr int load = 0x8b;
  static constexpr int store = 0x89;

  [[nodiscard]] bool is_vex() const {
    return runnable_.instruction->info.encoding == ZYDIS_INSTRUCTION_ENCODING_VEX;
  }

  /// An instruction may leave some flags as they are, and a shift by 0 or a repetition of 0 leaves all.
  [[nodiscard]] bool needs_old_flags() const {
    const ZydisDecodedInstruction& info = runnable_.instruction->info;
    const bool sets_all = info.meta.category == ZYDIS_CATEGORY_LOGICAL ||
                          (info.meta.category == ZYDIS_CATEGORY_BINARY &&
                           (info.cpu_flags->modified & status_flags) == status_flags);
    return runnable_.reads_flags || (runnable_.writes_flags && !sets_all);
  }

  int take_free(std::initializer_list<Gpr> candidates) {
    const Gpr reg = *std::ranges::find_if(candidates, [&](Gpr each) { return (taken_ & bit_of(each)) == 0; });
    taken_ |= bit_of(reg);
    return reg;
  }

  /// Makes an operand that is relative to rip relative to `reg`, which will hold the instruction's start.
  bool rebase(std::vector<std::uint8_t>& moved, int reg) const {
    const ZydisDecodedInstruction& info = runnable_.instruction->info;
    constexpr int long_displacement = 0x80;
    moved[info.raw.modrm.offset] =
        static_cast<std::uint8_t>(long_displacement | info.raw.modrm.reg << 3 | reg);
    const auto displacement = static_cast<std::int32_t>(info.raw.disp.value + info.length);
    std::memcpy(&moved[info.raw.disp.offset], &displacement, sizeof displacement);
    const std::optional<Instruction> result = Instruction::decode(0, moved);
    return result && std::ranges::any_of(result->operands, [reg](const ZydisDecodedOperand& operand) {
             return operand.type == ZYDIS_OPERAND_TYPE_MEMORY && register_number(operand.mem.base) == reg;
           });
  }

  void move_registers(std::uint32_t registers, bool loads) {
    for (; registers != 0; registers &= registers - 1) {
      const int number = std::countr_zero(registers);
      if (number < gpr_count) {
        on_cpu({loads ? load : store}, number, offsetof(Cpu, gprs) + number * sizeof(std::uint64_t));
        continue;
      }
      const int vector = number - gpr_count;
      const std::size_t offset = offsetof(Cpu, vectors) + std::size_t{vector_bytes} * vector;
      const int movups = loads ? 0x10 : 0x11;
      if (is_vex()) {
        emit({0xc4, vector >= 8 ? 0x41 : 0xc1, 0x7c, movups});
        operand(vector, offset);
      } else {
        on_cpu({0x0f, movups}, vector, offset);
      }
    }
  }

  /// An instruction of 64 bits on `reg` and a member of the `Cpu`.
  void on_cpu(std::initializer_list<int> opcode, int reg, std::size_t offset) {
    emit({0x49 | reg >> 3 << 2});
    emit(opcode);
    operand(reg, offset);
  }

  void operand(int reg, std::size_t offset) {
    emit({0x84 | (reg & 7) << 3, 0x20 | (cpu_ & 7), static_cast<int>(offset & 0xff),
          static_cast<int>(offset >> 8), 0, 0});
  }

  void emit(std::initializer_list<int> bytes) {
    for (const int byte : bytes) code_.push_back(static_cast<std::uint8_t>(byte));
  }

  const Runnable& runnable_;
  std::uint32_t written_;
  std::uint32_t taken_ = runnable_.registers;
  int cpu_ = 0;
  std::vector<std::uint8_t> code_;
};

Runnable::Kind kind_of(const ZydisDecodedInstruction& info, const std::uint8_t* code) {
  using enum Runnable::Kind;
  if (info.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY && info.encoding != ZYDIS_INSTRUCTION_ENCODING_VEX)
    return Unknown;
  if (info.meta.isa_ext == ZYDIS_ISA_EXT_AVX2GATHER || info.meta.category == ZYDIS_CATEGORY_KMASK)
    return Unknown;
  if (info.mnemonic == ZYDIS_MNEMONIC_ENDBR64) return Nothing;
  switch (info.meta.category) {
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_PREFETCH: return Nothing;
    case ZYDIS_CATEGORY_CALL: return Call;
    case ZYDIS_CATEGORY_RET: return Return;
    case ZYDIS_CATEGORY_UNCOND_BR: return Jump;
    case ZYDIS_CATEGORY_COND_BR:
      if (info.cpu_flags->tested == 0 || info.opcode >= 0xe0) return Unknown;
      return info.length == 3 && is_unset_check({code, unset_check_bytes}) ? UnsetCheck : Branch;
    case ZYDIS_CATEGORY_STRINGOP: return (info.attributes & ZYDIS_ATTRIB_HAS_REP) != 0 ? Repeated : Plain;
    default: return Plain;
  }
}

/// Fills in what the instruction uses, and returns the registers that it writes.
std::uint32_t note_operands(Runnable& runnable) {
  const Instruction& instruction = *runnable.instruction;
  const bool transfers = runnable.kind == Runnable::Kind::Call || runnable.kind == Runnable::Kind::Return;
  const int count = transfers ? instruction.info.operand_count_visible : instruction.info.operand_count;
  std::uint32_t written = 0;
  for (const ZydisDecodedOperand& operand : std::span(instruction.operands).first(count)) {
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
      const std::uint32_t bit = bit_of(register_number(operand.reg.value));
      runnable.registers |= bit;
      if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) written |= bit;
    } else if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
      const MemoryOperand memory(instruction, operand);
      runnable.registers |= bit_of(memory.base) | bit_of(memory.index);
      if (instruction.info.meta.category == ZYDIS_CATEGORY_STRINGOP) written |= bit_of(memory.base);
      if (operand.mem.type == ZYDIS_MEMOP_TYPE_MEM) runnable.memory.at(runnable.memory_count++) = memory;
    }
  }
  const ZydisAccessedFlags& flags = *instruction.info.cpu_flags;
  runnable.reads_flags = (flags.tested & status_flags) != 0;
  runnable.writes_flags =
      ((flags.modified | flags.set_0 | flags.set_1 | flags.undefined) & status_flags) != 0;
  return written;
}

}  // namespace

int register_number(ZydisRegister reg) {
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
  if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15) return whole - ZYDIS_REGISTER_RAX;
  if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM15)
    return gpr_count + whole - ZYDIS_REGISTER_ZMM0;
  return no_register;
}

MemoryOperand::MemoryOperand(const Instruction& instruction, const ZydisDecodedOperand& operand)
    : base(register_number(operand.mem.base)),
      index(register_number(operand.mem.index)),
      scale(operand.mem.scale),
      size(operand.size / 8),
      displacement(operand.mem.disp.value),
      is_relative(operand.mem.base == ZYDIS_REGISTER_RIP),
      is_thread_local(operand.mem.segment == ZYDIS_REGISTER_FS),
      is_read((operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0),
      is_written((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) {
  if (is_relative) displacement += instruction.info.length;
  if (instruction.info.meta.category == ZYDIS_CATEGORY_PUSH && is_written) displacement = -std::int64_t{size};
}

bool condition_holds(unsigned code, const Cpu& cpu) {
  const auto is_set = [&](std::uint64_t flag) { return (cpu.flags & flag) != 0; };
  const bool carry = is_set(ZYDIS_CPUFLAG_CF);
  const bool zero = is_set(ZYDIS_CPUFLAG_ZF);
  const bool sign = is_set(ZYDIS_CPUFLAG_SF);
  const bool overflow = is_set(ZYDIS_CPUFLAG_OF);
  const std::array conditions{overflow,
                              carry,
                              zero,
                              carry || zero,
                              sign,
                              is_set(ZYDIS_CPUFLAG_PF),
                              sign != overflow,
                              zero || sign != overflow};
  return conditions[code / 2] != (code % 2 != 0);
}

Runnables::~Runnables() {
  for (std::uint8_t* chunk : chunks_) munmap(chunk, stub_chunk_bytes);
}

const Runnable& Runnables::find(std::uint64_t address, std::uint64_t key) {
  if (const auto known = all_.find(key); known != all_.end()) return known->second;
  const auto* code = reinterpret_cast<const std::uint8_t*>(address);
  Runnable made{.kind = Runnable::Kind::Unknown, .key = key};
  if (const auto instruction = Instruction::decode(0, {code, ZYDIS_MAX_INSTRUCTION_LENGTH})) {
    made.instruction = &instructions_.emplace_back(*instruction);
    made.condition = instruction->info.opcode & 0xfU;
    made.length = instruction->info.length;
    made.kind = kind_of(instruction->info, code);
    made.distance = instruction->target();
    if (made.kind == Runnable::Kind::Return && made.distance)
      made.distance = instruction->operands[0].imm.value.u;
  }
  if (made.kind != Runnable::Kind::Unknown && made.kind != Runnable::Kind::Nothing) {
    const std::uint32_t written = note_operands(made);
    if (made.kind == Runnable::Kind::Plain || made.kind == Runnable::Kind::Repeated) {
      const std::vector<std::uint8_t> stub = StubWriter(made, written).write(code);
      if (stub.empty()) made.kind = Runnable::Kind::Unknown;
      made.run = reinterpret_cast<void (*)(Cpu*)>(keep_code(stub));
    }
  }
  return all_.emplace(key, made).first->second;
}

void* Runnables::keep_code(std::span<const std::uint8_t> code) {
  if (chunks_.empty() || used_of_chunk_ + code.size() > stub_chunk_bytes) {
    void* chunk = mmap(nullptr, stub_chunk_bytes, PROT_READ | PROT_WRITE | PROT_EXEC,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (chunk == MAP_FAILED) throw std::bad_alloc();
    chunks_.push_back(static_cast<std::uint8_t*>(chunk));
    used_of_chunk_ = 0;
  }
  std::uint8_t* kept = chunks_.back() + used_of_chunk_;
  std::ranges::copy(code, kept);
  used_of_chunk_ += code.size();
  return kept;
}

}  // namespace shmcheck::sim::arch
