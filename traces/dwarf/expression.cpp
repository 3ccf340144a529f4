// The stack machine, for the operations that compilers use for pointers, variables and frames.
#include "shmcheck/traces/dwarf/expression.hpp"

#include <dwarf.h>

namespace shmcheck::traces::dwarf {
namespace {

using MaybeWord = std::optional<std::uint64_t>;

MaybeWord plus(MaybeWord base, std::uint64_t offset) {
  return base ? MaybeWord(*base + offset) : std::nullopt;
}

MaybeWord register_value(const Frame& frame, std::uint64_t number) {
  return number < register_count ? frame.registers[number] : std::nullopt;
}

MaybeWord pop(std::vector<std::uint64_t>& stack) {
  if (stack.empty()) return std::nullopt;
  const std::uint64_t top = stack.back();
  stack.pop_back();
  return top;
}

MaybeWord combine(std::uint8_t code, std::vector<std::uint64_t>& stack) {
  const MaybeWord right = pop(stack);
  const MaybeWord left = pop(stack);
  if (!left || !right) return std::nullopt;
  switch (code) {
    case DW_OP_plus: return *left + *right;
    case DW_OP_minus: return *left - *right;
    case DW_OP_mul: return *left * *right;
    case DW_OP_and: return *left & *right;
    case DW_OP_or: return *left | *right;
    case DW_OP_shl: return *right < 64 ? *left << *right : 0;
    case DW_OP_shr: return *right < 64 ? *left >> *right : 0;
    default: return std::nullopt;
  }
}

/// Pops an operation's operands and returns what it pushes.
MaybeWord apply(const Operation& operation, const Frame& frame, std::vector<std::uint64_t>& stack) {
  const std::uint8_t code = operation.code;
  if (code >= DW_OP_lit0 && code <= DW_OP_lit31) return code - DW_OP_lit0;
  if (code >= DW_OP_const1u && code <= DW_OP_consts) return operation.first;
  if (code >= DW_OP_breg0 && code <= DW_OP_breg31)
    return plus(register_value(frame, code - DW_OP_breg0), operation.first);
  switch (code) {
    case DW_OP_addr: return operation.first + frame.thread->load_bias;
    case DW_OP_bregx: return plus(register_value(frame, operation.first), operation.second);
    case DW_OP_fbreg: return plus(frame.base, operation.first);
    case DW_OP_call_frame_cfa: return frame.cfa;
    case DW_OP_plus_uconst: return plus(pop(stack), operation.first);
    case DW_OP_dup: return stack.empty() ? std::nullopt : MaybeWord(stack.back());
    case DW_OP_deref: {
      const MaybeWord address = pop(stack);
      return address ? read_word(*frame.thread, *address) : std::nullopt;
    }
    default: return combine(code, stack);
  }
}

}  // namespace

std::optional<std::uint64_t> read_word(const model::StoppedThread& thread, std::uint64_t address) {
  std::uint64_t word = 0;
  if (!thread.read(address, std::as_writable_bytes(std::span(&word, 1)))) return std::nullopt;
  return word;
}

std::optional<Location> locate(const Expression& expression, const Frame& frame) {
  std::vector<std::uint64_t> stack;
  bool is_value = false;
  for (const Operation& operation : expression) {
    // What follows a value describes an object in pieces.
    if (is_value) return std::nullopt;
    MaybeWord result;
    if (operation.code >= DW_OP_reg0 && operation.code <= DW_OP_reg31) {
      result = register_value(frame, operation.code - DW_OP_reg0);
      is_value = true;
    } else if (operation.code == DW_OP_regx) {
      result = register_value(frame, operation.first);
      is_value = true;
    } else if (operation.code == DW_OP_stack_value) {
      result = pop(stack);
      is_value = true;
    } else {
      result = apply(operation, frame, stack);
    }
    if (!result) return std::nullopt;
    stack.push_back(*result);
  }
  if (stack.empty()) return std::nullopt;
  return Location{stack.back(), is_value};
}

std::optional<std::uint64_t> word_at(const model::StoppedThread& thread, const Location& location) {
  return location.is_value ? location.number : read_word(thread, location.number);
}

}  // namespace shmcheck::traces::dwarf
