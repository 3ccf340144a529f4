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
  if (mnemonic == "and") return Operation::And;
  if (mnemonic == "or") return Operation::Or;
  return mnemonic == "xor" ? Operation::Xor : Operation::Add;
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

}  // namespace

std::optional<Rewrite> rewrite_as_atomic(const Statement& statement, bool has_x86_barriers) {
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
  const std::optional<Value> value =
      is_load || other.empty() ? Value{.offset = 1} : statement.value_of(other);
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
  const int order_on_x86 = is_load ? __ATOMIC_ACQUIRE : __ATOMIC_RELEASE;
  if (is_move)
    rewrite.order = has_x86_barriers && statement.clobbers_memory ? order_on_x86 : __ATOMIC_RELAXED;
  rewrite.text = on_register(*instruction, rewrite, statement.operands.size());
  return rewrite;
}

}  // namespace shmcheck::sim::assembly
