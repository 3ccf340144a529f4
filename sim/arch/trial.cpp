#include "shmcheck/sim/arch/trial.hpp"

#include <cerrno>
#include <cstring>
#include <map>

#include "shmcheck/sim/arch/address_uses.hpp"
#include "shmcheck/sim/arch/gate.hpp"
#include "shmcheck/sim/arch/single_step.hpp"
#include "shmcheck/sim/arch/unset_checks.hpp"
#include "shmcheck/sim/base/hash.hpp"

namespace shmcheck::sim::arch {
namespace {

enum class Callee : std::uint8_t { Other, ReadHook, WriteHook, Bookkeeping, FindsErrno };

std::uint64_t errno_address() { return reinterpret_cast<std::uint64_t>(&errno); }

Callee classify_callee(std::string_view name) {
  if (name == "__errno_location") return Callee::FindsErrno;
  if (name.starts_with("__tsan_func_")) return Callee::Bookkeeping;
  // Clang calls these for the accesses that its sanitizer leaves out.
  if (name.starts_with("__sanitizer_cov_") || name.starts_with("__tsan_read_or_write_"))
    return name.find("store") != std::string_view::npos ? Callee::WriteHook : Callee::ReadHook;
  if (!name.starts_with("__tsan_") || name.find("volatile") != std::string_view::npos) return Callee::Other;
  if (name.find("write") != std::string_view::npos) return Callee::WriteHook;
  return name.find("read") != std::string_view::npos ? Callee::ReadHook : Callee::Other;
}

/// The stack bytes that depend on a result which is left open. They are followed as unset ones are.
class OpenBytes final : public UnsetMemory {
 public:
  bool may_be_unset(std::uint64_t address, unsigned size) override {
    return bytes_.lower_bound(address) != bytes_.lower_bound(address + size);
  }
  void load(std::uint64_t address, Bytes& bytes) override {
    for (unsigned index = 0; index < bytes.size; ++index) {
      const auto found = bytes_.find(address + index);
      bytes.unset[index] = found == bytes_.end() ? UnsetByte{} : found->second;
    }
  }
  void store(std::uint64_t address, const Bytes& bytes) override {
    set(address, bytes.size);
    for (unsigned index = 0; index < bytes.size; ++index) {
      if (bytes.unset[index].bits != 0) bytes_[address + index] = bytes.unset[index];
    }
  }
  void set(std::uint64_t address, std::uint64_t size) override {
    bytes_.erase(bytes_.lower_bound(address), bytes_.lower_bound(address + size));
  }

 private:
  std::map<std::uint64_t, UnsetByte> bytes_;
};

/// Only a division that cannot trap is run.
bool may_trap(const Runnable& runnable, const Cpu& cpu) {
  const ZydisDecodedInstruction& info = runnable.instruction->info;
  if (info.mnemonic == ZYDIS_MNEMONIC_DIV || info.mnemonic == ZYDIS_MNEMONIC_IDIV) {
    const ZydisDecodedOperand& operand = runnable.instruction->operands[0];
    if (operand.size < 32) return true;
    const std::uint64_t mask = operand.size == 32 ? UINT32_MAX : UINT64_MAX;
    std::uint64_t divisor = 0;
    if (runnable.memory_count == 0) {
      divisor = cpu.gprs[register_number(operand.reg.value)] & mask;
    } else {
      std::memcpy(&divisor, reinterpret_cast<const void*>(runnable.memory[0].address(cpu)), operand.size / 8);
    }
    return divisor == 0 || (cpu.gprs[Rdx] & mask) != 0 || (cpu.gprs[Rax] & mask) > mask / 2;
  }
  return info.mnemonic == ZYDIS_MNEMONIC_UD2 || info.meta.category == ZYDIS_CATEGORY_INTERRUPT ||
         info.meta.category == ZYDIS_CATEGORY_SYSCALL || info.meta.category == ZYDIS_CATEGORY_SYSTEM ||
         info.meta.isa_ext == ZYDIS_ISA_EXT_X87;
}

}  // namespace

struct Trials::Memo {
  Runnables runnables;
  std::unordered_map<std::uint64_t, Callee> callees;
  std::vector<std::byte> stack;
  std::vector<std::byte> first_stack;
  ShadowedCpu cpu;
};

class Trials::Run {
 public:
  enum class End : std::uint8_t { AtCall, Returned, Overwrote, Lost };

  /// `watched` is empty, or else the bytes that the run is to overwrite.
  Run(Memo& memo, const Stop& stop, AddressRange watched = {})
      : memo_(memo), stop_(stop), cpu_(memo.cpu), watched_(watched) {
    memo_.stack.assign(bytes_of_stack().begin(), bytes_of_stack().end());
  }
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run() { restore_stack(); }

  /// Without a `result`, it is left open, and the run is lost where that matters.
  End go(std::optional<std::uint64_t> result) {
    restore_stack();
    static_cast<Cpu&>(cpu_) = {};
    load_registers(cpu_, stop_.registers);
    cpu_.gprs[Rax] = result.value_or(0);
    cpu_.unset_registers = 0;
    cpu_.conditions = {};
    if (!result) cpu_.put(Rax, spread(sizeof(std::uint64_t), {.bits = 0xff, .origin = 1}));
    accesses_ = errno_reads_ = 0;
    constexpr int most_instructions = 200;
    const Runnable* last = nullptr;
    for (int count = 0; count < most_instructions; ++count) {
      if (is_return_to_engine(cpu_.rip)) return End::Returned;
      if (!stop_.code.image.contains(cpu_.rip)) break;
      last = &memo_.runnables.at(cpu_.rip, stop_.code.key_of(cpu_.rip), last);
      if (const std::optional<End> end = step(*last)) return *end;
    }
    return End::Lost;
  }

  void set_errno(int error) { error_ = error; }
  std::uint32_t errno_reads() const { return errno_reads_; }

  /// What the thread has done, apart from its stack.
  struct Outcome {
    End end;
    Cpu cpu;
    std::uint64_t accesses;
  };

  Outcome keep(End end) {
    memo_.first_stack.assign(bytes_of_stack().begin(), bytes_of_stack().end());
    return {end, cpu_, accesses_};
  }

  bool ends_as(const Outcome& kept, End end) {
    if (end == End::Lost || end != kept.end || accesses_ != kept.accesses || cpu_.rip != kept.cpu.rip ||
        cpu_.gprs[Rsp] != kept.cpu.gprs[Rsp] || cpu_.vectors != kept.cpu.vectors)
      return false;
    if (end == End::Returned) return cpu_.gprs[Rax] == kept.cpu.gprs[Rax];
    if (!stack_.contains(cpu_.gprs[Rsp])) return false;
    const model::Registers at = registers_of(cpu_, cpu_.gprs[Rsp], cpu_.rip);
    for (int number = 0; number < gpr_count; ++number) {
      if (cpu_.gprs[number] != kept.cpu.gprs[number] &&
          stop_.liveness.matters_before_call(at, stop_.stack_top, static_cast<Gpr>(number)))
        return false;
    }
    return has_stack_of(memo_.first_stack, [&](std::uint64_t address) {
      return stop_.liveness.matters_before_call(at, stop_.stack_top, address);
    });
  }

  bool is_back_at_start(std::uint64_t word, std::uint64_t context) {
    const model::Registers& at = stop_.registers;
    if (has_left_stack_ || cpu_.rip != at.rip || cpu_.gprs[Rsp] != at.rsp || cpu_.gprs[Rdi] != word)
      return false;
    const model::Registers now = registers_of(cpu_, at.rsp, at.rip);
    using model::Registers;
    for (const auto saved : {&Registers::rbx, &Registers::rbp, &Registers::r12, &Registers::r13,
                             &Registers::r14, &Registers::r15}) {
      if (now.*saved != at.*saved && stop_.liveness.register_matters(at, stop_.stack_top, context, saved))
        return false;
    }
    return has_stack_of(memo_.stack, [&](std::uint64_t address) {
      return stop_.liveness.stack_byte_matters(at, stop_.stack_top, context, address);
    });
  }

 private:
  using Kind = Runnable::Kind;

  std::span<std::byte> bytes_of_stack() const {
    return {reinterpret_cast<std::byte*>(stack_.begin), stack_.end - stack_.begin};
  }
  void restore_stack() const { std::ranges::copy(memo_.stack, bytes_of_stack().begin()); }

  bool has_stack_of(std::span<const std::byte> other, FunctionRef<bool(std::uint64_t)> matters) const {
    const std::span<const std::byte> now = bytes_of_stack();
    for (std::size_t word = cpu_.gprs[Rsp] - stack_.begin; word < now.size(); word += sizeof word) {
      if (std::memcmp(&now[word], &other[word], sizeof word) == 0) continue;
      for (std::size_t byte = word; byte < word + sizeof word; ++byte) {
        if (now[byte] != other[byte] && matters(stack_.begin + byte)) return false;
      }
    }
    return true;
  }

  bool tells_owners_apart(const Runnable& runnable) const {
    return stop_.address_uses != nullptr && stop_.address_uses->tells_owners_apart(runnable, cpu_);
  }

  bool is_open(int number) const {
    return number != no_register && (cpu_.unset_registers >> number & 1U) != 0;
  }

  std::optional<End> step(const Runnable& runnable) {
    switch (runnable.kind) {
      case Kind::Plain: return compute(runnable);
      case Kind::Nothing: cpu_.rip += runnable.length; break;
      case Kind::UnsetCheck: cpu_.rip += unset_check_bytes; break;
      case Kind::Branch:
        if (tells_owners_apart(runnable) || (cpu_.conditions.bits >> runnable.condition / 2 & 1U) != 0)
          return End::Lost;
        cpu_.rip += condition_holds(runnable.condition, cpu_) ? *runnable.distance : runnable.length;
        break;
      case Kind::Jump:
        if (!runnable.distance) return End::Lost;
        cpu_.rip += *runnable.distance;
        break;
      case Kind::Return:
        if (!stack_.contains(cpu_.gprs[Rsp])) return End::Lost;
        std::memcpy(&cpu_.rip, reinterpret_cast<const void*>(cpu_.gprs[Rsp]), sizeof cpu_.rip);
        cpu_.gprs[Rsp] += sizeof cpu_.rip + runnable.distance.value_or(0);
        break;
      case Kind::Call: return call(runnable);
      default: return End::Lost;
    }
    return std::nullopt;
  }

  /// The hooks of plain accesses are passed over, so that no trial leaves a mark.
  std::optional<End> call(const Runnable& runnable) {
    const auto [known, is_new] = memo_.callees.try_emplace(runnable.key);
    if (is_new) known->second = classify_callee(stop_.liveness.callee_name(cpu_.rip));
    const Callee callee = known->second;
    cpu_.rip += runnable.length;
    if (callee == Callee::Other) return End::AtCall;
    const std::uint64_t address = cpu_.gprs[Rdi];
    if (callee == Callee::ReadHook && address == errno_address()) {
      has_left_stack_ = true;
    } else if (callee == Callee::ReadHook || callee == Callee::WriteHook) {
      const bool is_shared = !stack_.contains(address);
      if (is_shared && callee == Callee::WriteHook && watched_.begin == watched_.end) return End::AtCall;
      has_left_stack_ |= is_shared;
      if (is_shared || stop_.shares_stack)
        accesses_ = sim::combine(accesses_, address + static_cast<unsigned>(callee));
    }
    for (const Gpr reg : caller_saved_registers) {
      cpu_.gprs[reg] = 0;
      cpu_.unset_registers &= ~(1U << reg);
    }
    if (callee == Callee::FindsErrno) cpu_.gprs[Rax] = errno_address();
    return std::nullopt;
  }

  std::optional<End> compute(const Runnable& runnable) {
    bool is_open_at_all = (runnable.registers & cpu_.unset_registers) != 0 || cpu_.conditions.bits != 0;
    for (const MemoryOperand& operand : std::span(runnable.memory).first(runnable.memory_count)) {
      if (is_open(operand.base) || is_open(operand.index)) return End::Lost;
      const AddressRange bytes{operand.address(cpu_), operand.address(cpu_) + operand.size};
      if (stack_.contains(bytes.begin) && bytes.end <= stack_.end) {
        is_open_at_all |= open_bytes_.may_be_unset(bytes.begin, operand.size);
        continue;
      }
      if (operand.is_written) {
        const bool covers = bytes.begin <= watched_.begin && watched_.end <= bytes.end;
        const ZydisDecodedOperand& target = runnable.instruction->operands[0];
        return covers && runnable.memory_count == 1 && target.actions == ZYDIS_OPERAND_ACTION_WRITE
                   ? End::Overwrote
                   : End::Lost;
      }
      if (bytes.begin == errno_address()) {
        // Finding an instruction may have changed it.
        errno = error_;
        ++errno_reads_;
        continue;
      }
      // The stack protector's word is the host's.
      const bool is_watched = bytes.begin < watched_.end && watched_.begin < bytes.end;
      if (is_watched || (!operand.is_thread_local && !stop_.is_readable(bytes))) return End::Lost;
      accesses_ = sim::combine(accesses_, bytes.begin);
    }
    if (may_trap(runnable, cpu_) || tells_owners_apart(runnable)) return End::Lost;
    is_open_at_all ? run_with_unset_bits(runnable, cpu_, open_bytes_) : runnable.run(&cpu_);
    cpu_.rip += runnable.length;
    return std::nullopt;
  }

  static constexpr std::uint64_t red_zone_bytes = 128;
  static constexpr std::uint64_t most_stack_bytes = 8192;

  Memo& memo_;
  const Stop& stop_;
  ShadowedCpu& cpu_;
  AddressRange watched_;
  /// All that a run may write. It is copied for each.
  AddressRange stack_{stop_.registers.rsp - red_zone_bytes,
                      std::min(stop_.stack_top, stop_.registers.rsp + most_stack_bytes)};
  OpenBytes open_bytes_;
  /// A hash of the addresses that the run has touched, where a peer could too.
  std::uint64_t accesses_ = 0;
  bool has_left_stack_ = false;
  int error_ = errno;
  std::uint32_t errno_reads_ = 0;
};

Trials::Trials() : memo_(std::make_unique<Memo>()) {}
Trials::~Trials() = default;

std::uint32_t Trials::count_alike(const Stop& stop, std::uint64_t first, std::uint64_t step,
                                  std::uint64_t mask, std::uint32_t most) {
  Run run(*memo_, stop);
  const Run::Outcome outcome = run.keep(run.go(first & mask));
  std::uint32_t count = 1;
  while (count < most && run.ends_as(outcome, run.go((first + count * step) & mask))) ++count;
  return count;
}

bool Trials::comes_back(const Stop& stop, std::uint64_t result, std::uint64_t word, std::uint64_t context) {
  Run run(*memo_, stop);
  return run.go(result) == Run::End::AtCall && run.is_back_at_start(word, context);
}

std::optional<std::uint32_t> Trials::errno_reads_if_alike(const Stop& stop, int error) {
  Run run(*memo_, stop);
  const Run::Outcome success = run.keep(run.go(0));
  if (run.errno_reads() != 0) return std::nullopt;
  run.set_errno(error);
  return run.ends_as(success, run.go(UINT64_MAX)) ? std::optional(run.errno_reads()) : std::nullopt;
}

bool Trials::overwrites(const Stop& stop, AddressRange bytes) {
  return Run(*memo_, stop, bytes).go(std::nullopt) == Run::End::Overwrote;
}

}  // namespace shmcheck::sim::arch
