// What calls of models and hooks do with unset bits, in a followed run.
#include <printf.h>

#include <charconv>
#include <cstring>

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/arch/known_calls.hpp"
#include "shmcheck/sim/run/core/regions.hpp"
#include "shmcheck/sim/run/core/unset_reads.hpp"

namespace shmcheck::sim {
namespace {

using arch::argument_registers;
using arch::Bytes;
using arch::ShadowedCpu;

void check_argument(const Bytes& argument, std::string_view callee) {
  if (!argument.is_set()) report_unset_use(text("an argument of {}", callee), argument.first_unset());
}

/// The arguments that follow the format, which is in the last of `fixed` registers.
void check_formatted(const ShadowedCpu& cpu, std::size_t fixed, std::string_view callee) {
  const std::uint64_t address = cpu.gprs[argument_registers[fixed - 1]];
  const std::uint64_t readable = readable_extent(address, layout::mib).bytes;
  const char* format = layout::pointer<const char>(address);
  if (strnlen(format, readable) == readable) return;
  std::array<int, 128> types{};
  const std::size_t count = std::min(parse_printf_format(format, types.size(), types.data()), types.size());
  constexpr int vector_arguments = 8;
  int vectors = 0;
  std::uint64_t stack = cpu.gprs[arch::Rsp];
  const auto on_stack = [&](unsigned size) {
    return bytes_at(engine().unset.shadow, stack += sizeof stack, size);
  };
  for (const int type : std::span(types).first(count)) {
    if (type == (PA_DOUBLE | PA_FLAG_LONG_DOUBLE)) return;
    if (type == PA_DOUBLE) {
      check_argument(vectors < vector_arguments ? cpu.get(arch::gpr_count + vectors++, sizeof(double))
                                                : on_stack(sizeof(double)),
                     callee);
      continue;
    }
    const unsigned size = type == PA_CHAR || type == (PA_INT | PA_FLAG_SHORT) ? 1 : sizeof(int);
    check_argument(
        fixed < argument_registers.size() ? cpu.get(argument_registers[fixed++], size) : on_stack(size),
        callee);
  }
}

void check_arguments(const ShadowedCpu& cpu, const Import& model) {
  const std::size_t count = arch::fixed_arguments(model.name).value_or(argument_registers.size());
  for (std::size_t index = 0; index < count && cpu.unset_registers != 0; ++index)
    check_argument(cpu.get(argument_registers[index], model.arguments.sizes[index]), model.name);
  if (model.arguments.is_variadic && model.name.find("printf") != std::string_view::npos)
    check_formatted(cpu, model.arguments.count, model.name);
}

/// Passes unset bits through the hook of an atomic access, as through the instruction that it stands for.
class FollowedAtomic {
 public:
  /// `name` is what follows "__tsan_atomic", as in "32_fetch_add".
  FollowedAtomic(const ShadowedCpu& cpu, std::string_view name)
      : operation_(name.substr(name.find('_') + 1)), address_(cpu.gprs[arch::Rdi]) {
    std::from_chars(name.begin(), name.end(), size_);
    size_ /= 8;
    const std::size_t words = size_ > sizeof address_ ? 2 : 1;
    if (operation_ == "compare_exchange_val") {
      expected_ = in_registers(cpu, argument_registers[1], argument_registers[2]);
      operand_ = in_registers(cpu, argument_registers[1 + words], argument_registers[2 + words]);
    } else if (operation_.starts_with("compare_exchange")) {
      expected_address_ = cpu.gprs[arch::Rsi];
      if (readable_extent(expected_address_, size_).bytes == size_)
        expected_ = bytes_at(shadow_, expected_address_, size_);
      operand_ = in_registers(cpu, argument_registers[2], argument_registers[3]);
    } else {
      operand_ = in_registers(cpu, argument_registers[1], argument_registers[2]);
    }
  }

  /// After the call, when no register is unset.
  void finish(ShadowedCpu& cpu) {
    if (operation_ == "store") return shadow_.store_atomically(address_, operand_);
    const bool has_flag = expected_address_ != 0;
    Bytes old =
        has_flag ? bytes_at(shadow_, expected_address_, size_) : in_registers(cpu, arch::Rax, arch::Rdx);
    shadow_.load(address_, old);
    if (!has_flag) give_result(cpu, old);
    if (operation_ == "load") return;
    if (!operation_.starts_with("compare_exchange")) return shadow_.store_atomically(address_, updated(old));

    // A word that is partly unset is a struct with padding, whose bytes are compared as they are.
    if (old.is_wholly_unset()) report_unset_use("a compare-exchange", old.first_unset());
    if (expected_.is_wholly_unset()) report_unset_use("a compare-exchange", expected_.first_unset());
    const bool is_equal = old.values == expected_.values;
    if (has_flag ? (cpu.gprs[arch::Rax] & 1) != 0 : is_equal) shadow_.store_atomically(address_, operand_);
    if (has_flag && !is_equal) shadow_.store(expected_address_, old);
  }

 private:
  Bytes in_registers(const ShadowedCpu& cpu, arch::Gpr low, arch::Gpr high) const {
    Bytes bytes = cpu.get(low, std::min(size_, 8U));
    if (size_ <= 8) return bytes;
    const Bytes upper = cpu.get(high, 8);
    std::copy_n(upper.values.begin(), 8, &bytes.values[8]);
    std::copy_n(upper.unset.begin(), 8, &bytes.unset[8]);
    bytes.size = size_;
    return bytes;
  }

  void give_result(ShadowedCpu& cpu, Bytes bytes) const {
    bytes.size = std::min(size_, 8U);
    cpu.put(arch::Rax, bytes);
    std::copy_n(&bytes.unset[8], 8, bytes.unset.begin());
    cpu.put(arch::Rdx, bytes);
  }

  Bytes updated(const Bytes& old) const {
    if (operation_ == "exchange") return operand_;
    Value left = 0;
    Value right = 0;
    std::memcpy(&left, old.values.data(), size_);
    std::memcpy(&right, operand_.values.data(), size_);
    const auto [value, unset] =
        operation_ == "fetch_add"   ? std::pair(left + right, add(old, operand_))
        : operation_ == "fetch_sub" ? std::pair(left - right, subtract(old, operand_))
        : operation_ == "fetch_or"  ? std::pair(left | right, combine(arch::Bitwise::Or, old, operand_))
        : operation_ == "fetch_xor" ? std::pair(left ^ right, combine(arch::Bitwise::Xor, old, operand_))
        : operation_ == "fetch_and"
            ? std::pair(left & right, combine(arch::Bitwise::And, old, operand_))
            : std::pair(~(left & right), inverted(combine(arch::Bitwise::And, old, operand_)));
    Bytes result = unset;
    std::memcpy(result.values.data(), &value, size_);
    return result;
  }

  UnsetShadow& shadow_ = engine().unset.shadow;
  std::string_view operation_;
  std::uint64_t address_;
  unsigned size_ = 0;
  std::uint64_t expected_address_ = 0;
  Bytes expected_;
  Bytes operand_;
};

void call_model(ShadowedCpu& cpu, const Import& model) {
  pass_gate(cpu, model);
  std::uint32_t kept = 0;
  for (const arch::Gpr reg : arch::callee_saved_registers) kept |= 1U << reg;
  cpu.unset_registers &= kept;
  cpu.conditions = {};
  engine().unset.shadow.enter_process();
}

}  // namespace

void stop_at_gate(const arch::Cpu& cpu) {
  const std::uint64_t rsp = cpu.gprs[arch::Rsp];
  running().gate.registers = registers_of(cpu, rsp + sizeof rsp, *layout::pointer<const std::uint64_t>(rsp));
}

void pass_gate(arch::Cpu& cpu, const Import& model) {
  Gate& gate = running().gate;
  const std::uint64_t rsp = cpu.gprs[arch::Rsp] + sizeof rsp;
  const auto is_unchecked = [&](std::uint64_t address) {
    return address - gate.unchecked_begin < gate.unchecked_bytes;
  };
  const bool is_hook =
      model.kind == Import::Kind::AccessHook ||
      (model.kind == Import::Kind::RangeHook && is_unchecked(cpu.gprs[arch::Rdi] + cpu.gprs[arch::Rsi]));
  if (!is_hook || !is_unchecked(cpu.gprs[arch::Rdi])) {
    gate.lowest_rsp = std::min(gate.lowest_rsp, rsp);
    if (!is_hook) ++gate.contacts;
    shmcheck_call_model(&cpu, model.target, model.kind == Import::Kind::WideModel);
  }
  cpu.rip = layout::pointer<const std::uint64_t>(rsp)[-1];
  cpu.gprs[arch::Rsp] = rsp;
}

void follow_through_gate(ShadowedCpu& cpu) {
  const Import& model = engine().gates.import_at(cpu.rip);
  const std::string_view name = model.name;
  Thread& self = running();
  stop_at_gate(cpu);
  constexpr std::string_view hook_prefix = "__tsan_";
  constexpr std::string_view atomic_prefix = "__tsan_atomic";
  if (!name.starts_with(hook_prefix)) {
    // What `__atomic_load` and its kin move comes out as set.
    const bool uses_nothing = name.ends_with("_init") || name.starts_with("__atomic_");
    self.call_kind = uses_nothing ? CallKind::Initialiser : CallKind::Model;
    check_arguments(cpu, model);
    return call_model(cpu, model);
  }

  self.call_kind = CallKind::Hook;
  if ((cpu.unset_registers >> arch::Rdi & 1U) != 0 && !name.ends_with("fence"))
    report_unset_use("an address", cpu.get(arch::Rdi, sizeof(std::uint64_t)).first_unset());
  if (name.starts_with(atomic_prefix) && !name.ends_with("fence")) {
    FollowedAtomic atomic(cpu, name.substr(atomic_prefix.size()));
    call_model(cpu, model);
    return atomic.finish(cpu);
  }
  call_model(cpu, model);
}

}  // namespace shmcheck::sim
