#include "shmcheck/sim/arch/follower.hpp"

#include <cstring>

#include "shmcheck/sim/arch/address_uses.hpp"
#include "shmcheck/sim/arch/gate.hpp"
#include "shmcheck/sim/arch/single_step.hpp"
#include "shmcheck/sim/arch/trends.hpp"
#include "shmcheck/sim/arch/unset_checks.hpp"

namespace shmcheck::sim::arch {

class Follower::Run {
 public:
  Run(Runnables& runnables, ShadowedCpu& cpu, UnsetMemory& memory, const Code& code)
      : runnables_(runnables), cpu_(cpu), memory_(memory), code_(code) {}

  template <class Predicate>
  Halt until_halt(Predicate objects_to) {
    constexpr std::uint32_t instructions_per_pause = 1 << 16;
    for (std::uint32_t count = 0; count < instructions_per_pause; ++count) {
      if (!code_.image.contains(cpu_.rip) &&
          (code_.gates.contains(cpu_.rip) || is_return_to_engine(cpu_.rip)))
        return {Halt::Kind::Left, {}, count};
      const Runnable& runnable = next();
      if (objects_to(runnable)) return {Halt::Kind::TellsApart, {}, count};
      if (step(runnable)) return {halt_.kind, halt_.cause, count};
    }
    return {Halt::Kind::Paused, {}, instructions_per_pause};
  }

 private:
  using Kind = Runnable::Kind;

  const Runnable& next() {
    last_ = &runnables_.at(cpu_.rip, code_.key_of(cpu_.rip), last_);
    return *last_;
  }

  bool stops(Halt::Kind kind, UnsetByte cause) {
    halt_ = {kind, cause};
    return cause.bits != 0;
  }

  [[nodiscard]] UnsetByte cause_in(int number) const {
    return number == no_register ? UnsetByte{} : cpu_.get(number, sizeof(std::uint64_t)).first_unset();
  }

  [[nodiscard]] UnsetByte cause_of_branch(const Runnable& branch) const {
    const unsigned condition = 1U << branch.condition / 2;
    return (cpu_.conditions.bits & condition) != 0 ? cpu_.conditions.cause : UnsetByte{};
  }

  void go(const Runnable& branch, bool is_taken) { cpu_.rip += is_taken ? *branch.distance : branch.length; }

  /// True if the run stops.
  [[gnu::always_inline]] bool step(const Runnable& runnable) {
    const bool has_unset_register = (runnable.registers & cpu_.unset_registers) != 0;
    for (unsigned index = 0; has_unset_register && index < runnable.memory_count; ++index) {
      const MemoryOperand& operand = runnable.memory[index];
      if (stops(Halt::Kind::Address, cause_in(operand.base)) ||
          stops(Halt::Kind::Address, cause_in(operand.index)))
        return true;
    }
    switch (runnable.kind) {
      case Kind::Plain: compute(runnable, has_unset_register); break;
      case Kind::Nothing: break;
      case Kind::Repeated:
        if (stops(Halt::Kind::Branch, cause_in(Rcx))) return true;
        repeat(runnable);
        break;
      case Kind::Branch:
        if (cause_of_branch(runnable).bits != 0 && !is_premature(runnable))
          return stops(Halt::Kind::Branch, cause_of_branch(runnable));
        go(runnable, condition_holds(runnable.condition, cpu_));
        return false;
      case Kind::UnsetCheck:
        cpu_.rip += unset_check_bytes;
        halt_ = {Halt::Kind::Suspect, cause_of_branch(runnable)};
        return !condition_holds(runnable.condition, cpu_);
      case Kind::Jump:
      case Kind::Call: return transfer(runnable);
      case Kind::Return:
        std::memcpy(&cpu_.rip, reinterpret_cast<const void*>(cpu_.gprs[Rsp]), sizeof cpu_.rip);
        cpu_.gprs[Rsp] += sizeof cpu_.rip + runnable.distance.value_or(0);
        return false;
      case Kind::Unknown: halt_ = {Halt::Kind::Unknown}; return true;
    }
    cpu_.rip += runnable.length;
    return false;
  }

  void compute(const Runnable& runnable, bool has_unset_register) {
    bool is_set = !has_unset_register && (!runnable.reads_flags || cpu_.conditions.bits == 0);
    const MemoryOperand* written = nullptr;
    std::uint64_t written_address = 0;
    for (const MemoryOperand& operand : std::span(runnable.memory).first(runnable.memory_count)) {
      const std::uint64_t address = operand.address(cpu_);
      if (!memory_.may_be_unset(address, operand.size)) continue;
      is_set &= !operand.is_read;
      if (!operand.is_written) continue;
      written = &operand;
      written_address = address;
    }
    if (!is_set) return run_with_unset_bits(runnable, cpu_, memory_);
    runnable.run(&cpu_);
    if (runnable.writes_flags) cpu_.conditions.bits = 0;
    if (written != nullptr) memory_.set(written_address, written->size);
  }

  /// `rep movs` and `rep stos`.
  void repeat(const Runnable& runnable) {
    const unsigned size = runnable.memory[0].size;
    const std::uint64_t bytes = cpu_.gprs[Rcx] * size;
    const std::uint64_t from = cpu_.gprs[Rsi];
    const std::uint64_t to = cpu_.gprs[Rdi];
    runnable.run(&cpu_);
    const Bytes filler = cpu_.get(Rax, size);
    if (runnable.memory_count == 1 && filler.is_set()) return memory_.set(to, bytes);
    for (std::uint64_t done = 0; done < bytes; done += size)
      memory_.store(to + done, runnable.memory_count == 1 ? filler : bytes_at(memory_, from + done, size));
  }

  bool transfer(const Runnable& runnable) {
    std::uint64_t target = 0;
    if (const auto distance = runnable.distance) {
      target = cpu_.rip + *distance;
    } else {
      const Bytes pointer =
          runnable.memory_count != 0
              ? bytes_at(memory_, runnable.memory[0].address(cpu_), sizeof target)
              : cpu_.get(register_number(runnable.instruction->operands[0].reg.value), sizeof target);
      // A jump through a table is a `switch`.
      if (stops(runnable.kind == Kind::Call ? Halt::Kind::Target : Halt::Kind::Branch, pointer.first_unset()))
        return true;
      target = pointer.number();
    }
    if (runnable.kind == Kind::Call) {
      const std::uint64_t back = cpu_.rip + runnable.length;
      std::memcpy(reinterpret_cast<void*>(cpu_.gprs[Rsp] - sizeof back), &back, sizeof back);
      memory_.set(cpu_.gprs[Rsp] -= sizeof back, sizeof back);
    }
    cpu_.rip = target;
    return false;
  }

  struct Paths {
    int budget = 64;
    std::optional<std::uint64_t> end;
    bool has_set_branch = false;
  };

  // An optimiser may test the two sides of `has_value && value > 0` in either order. Such a branch decides
  // nothing: a later one, on set bits, sends both its ways to one place before either has an effect.
  bool is_premature(const Runnable& branch) {
    Paths paths;
    return both_ways_meet(branch, paths) && paths.has_set_branch;
  }

  bool both_ways_meet(const Runnable& branch, Paths& paths) {
    for (const bool is_taken : {false, true}) {
      ShadowedCpu copy = cpu_;
      Run way(runnables_, copy, memory_, code_);
      way.go(branch, is_taken);
      if (!way.reaches_end(paths)) return false;
    }
    return true;
  }

  bool reaches_end(Paths& paths) {
    while (--paths.budget > 0) {
      const Runnable& runnable = next();
      if (runnable.kind == Kind::Branch && cause_of_branch(runnable).bits != 0)
        return both_ways_meet(runnable, paths);
      if (has_effect(runnable)) return std::exchange(paths.end, cpu_.rip).value_or(cpu_.rip) == cpu_.rip;
      paths.has_set_branch |= runnable.kind == Kind::Branch;
      step(runnable);
    }
    return false;
  }

  /// Whether the instruction may do more than change the `Cpu`, or may fault.
  static bool has_effect(const Runnable& runnable) {
    if (runnable.kind == Kind::Jump) return !runnable.distance;
    if (runnable.kind != Kind::Plain)
      return runnable.kind != Kind::Branch && runnable.kind != Kind::Nothing &&
             runnable.kind != Kind::UnsetCheck;
    const ZydisDecodedInstruction& info = runnable.instruction->info;
    const auto is_harmless = [](const MemoryOperand& operand) {
      return !operand.is_written && operand.index == no_register &&
             (operand.is_relative || operand.base == Rbp || operand.base == Rsp);
    };
    return !std::ranges::all_of(std::span(runnable.memory).first(runnable.memory_count), is_harmless) ||
           info.mnemonic == ZYDIS_MNEMONIC_DIV || info.mnemonic == ZYDIS_MNEMONIC_IDIV ||
           info.mnemonic == ZYDIS_MNEMONIC_UD2 || info.meta.category == ZYDIS_CATEGORY_INTERRUPT ||
           info.meta.isa_ext == ZYDIS_ISA_EXT_X87;
  }

  Runnables& runnables_;
  ShadowedCpu& cpu_;
  UnsetMemory& memory_;
  const Code& code_;
  const Runnable* last_ = nullptr;
  Halt halt_{};
};

Follower::Follower() = default;
Follower::~Follower() = default;

Runnables& Follower::runnables() {
  if (!runnables_) runnables_ = std::make_unique<Runnables>();
  return *runnables_;
}

Halt Follower::run(ShadowedCpu& cpu, UnsetMemory& memory, const Code& code, AddressUses* uses,
                   Trends* trends) {
  return Run(runnables(), cpu, memory, code).until_halt([&](const Runnable& runnable) {
    if (trends != nullptr) trends->note(runnable, cpu, 0);
    return uses != nullptr && uses->tells_owners_apart(runnable, cpu);
  });
}

Halt Follower::run(ShadowedCpu& cpu, const Code& code, Trends& trends, std::uint32_t thread) {
  struct SetMemory final : UnsetMemory {
    bool may_be_unset(std::uint64_t /*address*/, unsigned /*size*/) override { return false; }
    void load(std::uint64_t /*address*/, Bytes& /*bytes*/) override {}
    void store(std::uint64_t /*address*/, const Bytes& /*bytes*/) override {}
    void set(std::uint64_t /*address*/, std::uint64_t /*size*/) override {}
  } memory;
  return Run(runnables(), cpu, memory, code).until_halt([&](const Runnable& runnable) {
    trends.note(runnable, cpu, thread);
    return false;
  });
}

}  // namespace shmcheck::sim::arch
