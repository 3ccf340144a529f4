#include "shmcheck/sim/toolchain/assembly/rewrite.hpp"

#include <bit>

#include "shmcheck/sim/toolchain/assembly/instruction.hpp"

namespace shmcheck::sim::assembly {
namespace {

Operation operation_of(const std::string& mnemonic, bool is_load) {
  if (mnemonic == "mov") return is_load ? Operation::Load : Operation::Store;
  if (mnemonic == "xchg") return Operation::Exchange;
  if (mnemonic == "cmpxchg") return Operation::CompareExchange;
  if (mnemonic == "sub" || mnemonic == "dec") return Operation::Subtract;
  if (mnemonic == "and" || mnemonic == "btr") return Operation::And;
  if (mnemonic == "or" || mnemonic == "bts") return Operation::Or;
  return mnemonic == "xor" || mnemonic == "not" || mnemonic == "btc" ? Operation::Xor : Operation::Add;
}

/// The template with r11 in place of its memory, which starts as operand `found`.
std::string on_register(const AtomicInstruction& instruction, const Rewrite& rewrite, std::size_t found) {
  constexpr const char* registers[] = {"%%r11b", "%%r11w", "%%r11d", "%%r11"};
  const std::string scratch = registers[std::countr_zero(static_cast<unsigned>(rewrite.bytes))];
  const std::string operands = rewrite.operation == Operation::Load ? scratch + ", " + instruction.target
                               : instruction.source.empty()         ? scratch
                                                                    : instruction.source + ", " + scratch;
  return "mov %" + std::to_string(found) + ", " + scratch + "; " + instruction.mnemonic + " " + operands +
         instruction.rest;
}

/// The loader finds these too, but then each costs a signal.
bool is_full_fence(const Statement& statement) {
  if (!statement.operands.empty() || !statement.clobbers_memory) return false;
  const std::vector<std::string_view> words = parts_of(statement.text, " \t\n;,");
  if (words.size() == 1) return words[0] == "mfence";
  return words.size() == 4 && words[0] == "lock" &&
         (words[1].starts_with("add") || words[1].starts_with("or")) && words[2] == "$0" &&
         words[3].ends_with("%rsp)");
}

/// One `rdtsc` among instructions that neither jump nor touch memory, such as `cpuid` and shifts.
std::optional<Rewrite> rewrite_clock_reading(const Statement& statement) {
  std::string text = "mov %" + std::to_string(statement.operands.size()) + ", %%r11";
  int readings = 0;
  for (const std::string_view instruction : instructions_of(statement.text)) {
    if (instruction.starts_with('j') || instruction.starts_with("loop")) return std::nullopt;
    const bool reads = instruction == "rdtsc" || instruction == "rdtscp";
    text.append("; ").append(reads ? "mov %%r11d, %%eax; shr $32, %%r11; mov %%r11d, %%edx" : instruction);
    if (instruction == "rdtscp") text += "; mov $0, %%ecx";
    readings += reads ? 1 : 0;
  }
  if (readings != 1 || statement.may_access_shared_memory()) return std::nullopt;
  return Rewrite{.operation = Operation::ReadClock, .text = text};
}

}  // namespace

std::optional<Rewrite> rewrite_as_atomic(const Statement& statement) {
  if (is_full_fence(statement)) return Rewrite{.operation = Operation::Fence};
  if (std::optional<Rewrite> reading = rewrite_clock_reading(statement)) return reading;
  std::optional<AtomicInstruction> instruction = read_atomic_instruction(statement.text);
  if (!instruction) return rewrite_wide_exchange(statement);
  const bool is_move = instruction->mnemonic == "mov";
  if ((is_move && !statement.is_volatile) || statement.names_shared_memory(instruction->rest))
    return std::nullopt;
  if (instruction->mnemonic == "xchg" && statement.address_of(instruction->source))
    std::swap(instruction->source, instruction->target);

  const bool is_load = is_move && statement.address_of(instruction->source);
  const std::string& other = is_load ? instruction->target : instruction->source;
  const std::optional<Value> address =
      statement.address_of(is_load ? instruction->source : instruction->target);
  const std::optional<Value> value = is_load || other.empty()
                                         ? Value{.offset = instruction->mnemonic == "not" ? -1 : 1}
                                         : statement.value_of(other);
  const std::optional<Value> expected =
      instruction->mnemonic == "cmpxchg" ? statement.value_in_register("a") : Value{};
  const int bytes = instruction->bytes != 0 ? instruction->bytes : statement.register_bytes(other);
  if (!address || !value || !expected || (is_load && statement.register_bytes(other) == 0))
    return std::nullopt;
  if (!std::has_single_bit(static_cast<unsigned>(bytes)) || bytes >= wide_bytes) return std::nullopt;

  Rewrite rewrite{.operation = operation_of(instruction->mnemonic, is_load),
                  .bytes = bytes,
                  .address = *address,
                  .value = {*value},
                  .expected = {*expected}};
  rewrite.selects_bit = instruction->mnemonic.starts_with("bt");
  // A constant never leads to another word.
  if (rewrite.selects_bit && !value->operand) rewrite.value.lower.offset &= 8 * bytes - 1;
  // Such code runs only on x86, where it is the compiler alone that could move other accesses past it.
  const int order_on_x86 = is_load ? __ATOMIC_ACQUIRE : __ATOMIC_RELEASE;
  if (is_move) rewrite.order = statement.clobbers_memory ? order_on_x86 : __ATOMIC_RELAXED;
  rewrite.text = on_register(*instruction, rewrite, statement.operands.size());
  return rewrite;
}

}  // namespace shmcheck::sim::assembly
