// The Language Reference Manual describes these calls under "Inline Assembler Expressions".
#include "shmcheck/sim/toolchain/clang/ir_assembly.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

namespace shmcheck::sim::ir {
namespace {

std::string_view inside(std::string_view enclosed) { return enclosed.substr(1, enclosed.size() - 2); }

bool is_digit_at(std::string_view text, std::size_t index) {
  return index < text.size() && std::isdigit(static_cast<unsigned char>(text[index])) != 0;
}

/// `$1`, `${1:k}`, `$$1` and `%rax` become `%1`, `%k1`, `$1` and `%%rax`.
std::string in_gcc_spelling(std::string_view text) {
  std::string result;
  for (std::size_t index = 0; index < text.size(); ++index) {
    const std::string_view rest = text.substr(index);
    if (rest.starts_with("$$")) {
      result += text[++index];
    } else if (rest.starts_with("${") && rest.find('}') != std::string_view::npos) {
      const std::vector<std::string_view> parts = split(rest.substr(2, rest.find('}') - 2), ':');
      result += fmt::format("%{}", fmt::join(parts.rbegin(), parts.rend(), ""));
      index += rest.find('}');
    } else {
      result += rest.starts_with('$') ? "%" : rest.starts_with('%') ? "%%" : rest.substr(0, 1);
    }
  }
  return result;
}

std::string in_llvm_spelling(std::string_view text) {
  std::string result;
  for (std::size_t index = 0; index < text.size(); ++index) {
    if (text.substr(index).starts_with("%%")) {
      result += text[++index];
    } else if (text[index] == '%') {
      const std::string modifier = is_digit_at(text, index + 1) ? "" : fmt::format(":{}", text[++index]);
      result += "${";
      while (is_digit_at(text, index + 1)) result += text[++index];
      result += modifier + "}";
    } else {
      result += text[index] == '$' ? "$$" : text.substr(index, 1);
    }
  }
  return result;
}

std::string gcc_constraint(std::string_view constraint) {
  constraint.remove_prefix(std::min(constraint.find_first_not_of("=&%*"), constraint.size()));
  constexpr std::pair<std::string_view, const char*> registers[] = {
      {"{ax}", "a"}, {"{bx}", "b"}, {"{cx}", "c"}, {"{dx}", "d"}, {"{si}", "S"}, {"{di}", "D"}};
  for (const auto& [name, letter] : registers) {
    if (constraint == name) return letter;
  }
  return std::string(constraint);
}

std::string without_attributes(std::string_view argument) {
  std::vector<std::string_view> words = split(argument, ' ');
  std::erase_if(words, [](std::string_view word) { return word.starts_with("elementtype("); });
  return fmt::format("{}", fmt::join(words, " "));
}

std::string integer_type(int bytes) { return fmt::format("i{}", 8 * bytes); }

/// An integer without its type.
std::string_view untyped(std::string_view typed) { return typed.substr(typed.find(' ') + 1); }

std::string resized(const std::string& typed, int bytes, Builder& code, std::string_view extension) {
  if (bytes_of(typed) == bytes) return typed;
  return code.cast(bytes_of(typed) > bytes ? "trunc" : extension, typed, integer_type(bytes));
}

std::string upper_half(const std::string& wide, Builder& code) {
  return code.cast("trunc", code.add("i128", fmt::format("lshr {}, 64", wide)), "i64");
}

void select_bit(const assembly::Rewrite& rewrite, std::string& address, std::string& value, Builder& code) {
  const std::string type = integer_type(rewrite.bytes);
  const std::string bytes = code.add("i64", fmt::format("ashr {}, 3", resized(value, 8, code, "sext")));
  const std::string distance = code.add("i64", fmt::format("and {}, {}", bytes, -rewrite.bytes));
  address = code.add("i64", fmt::format("add {}, {}", address, untyped(distance)));
  const std::string place = code.add(type, fmt::format("and {}, {}", value, 8 * rewrite.bytes - 1));
  value = code.add(type, fmt::format("shl {} 1, {}", type, untyped(place)));
  if (rewrite.operation == assembly::Operation::And) value = code.add(type, fmt::format("xor {}, -1", value));
}

const char* update_name(assembly::Operation operation) {
  switch (operation) {
    case assembly::Operation::Add: return "add";
    case assembly::Operation::Subtract: return "sub";
    case assembly::Operation::And: return "and";
    case assembly::Operation::Or: return "or";
    case assembly::Operation::Xor: return "xor";
    default: return "xchg";
  }
}

const char* order_name(int order) {
  switch (order) {
    case __ATOMIC_RELAXED: return "monotonic";
    case __ATOMIC_ACQUIRE: return "acquire";
    case __ATOMIC_RELEASE: return "release";
    default: return "seq_cst";
  }
}

/// Returns the value that it finds; for a store, `value`. It is volatile, so that no optimiser changes it.
std::string add_operation(const assembly::Rewrite& rewrite, const std::string& address,
                          const std::string& value, const std::string& expected, Builder& code) {
  const std::string type = integer_type(rewrite.bytes);
  const std::string order = fmt::format("{}, align {}", order_name(rewrite.order), rewrite.bytes);
  switch (rewrite.operation) {
    case assembly::Operation::Load:
      return code.add(type, rewrite.bytes == assembly::wide_bytes
                                ? code.wide_load(address, rewrite.order)
                                : fmt::format("load atomic {}, {} {}", type, address, order));
    case assembly::Operation::Store:
      code.add(fmt::format("store atomic volatile {}, {} {}", value, address, order));
      return value;
    case assembly::Operation::CompareExchange: {
      const std::string pair =
          code.add(fmt::format("{{ {}, i1 }}", type),
                   fmt::format("cmpxchg volatile {}, {}, {} seq_cst {}", address, expected, value, order));
      return code.add(type, fmt::format("extractvalue {}, 0", pair));
    }
    default:
      return code.add(type, fmt::format("atomicrmw volatile {} {}, {} {}", update_name(rewrite.operation),
                                        address, value, order));
  }
}

}  // namespace

std::optional<AssemblyCall> AssemblyCall::read(const Call& call,
                                               FunctionRef<bool(std::string_view)> is_shared) {
  const std::vector<std::string_view> words = split(call.head, ' ');
  const auto keyword = std::ranges::find(words, "asm");
  if (keyword == words.end()) return std::nullopt;
  const auto has = [&](std::string_view word) { return std::ranges::count(words, word) != 0; };
  AssemblyCall read;
  read.call_ = call;
  read.result_ = {call.head.data(), keyword->data()};
  read.is_plain_ = has("call") && !has("inteldialect");
  const std::string_view quoted_text = words.end()[-2].substr(0, words.end()[-2].size() - 1);
  read.statement_ = {.text = in_gcc_spelling(unescape(inside(quoted_text))),
                     .is_volatile = has("sideeffect")};

  const std::vector<std::string_view> results =
      keyword[-1].starts_with('{') ? split(inside(keyword[-1]), ',') : std::vector{keyword[-1]};
  auto next_result = results.begin();
  auto next_argument = call.arguments.begin();
  for (const std::string_view constraint : split(inside(words.back()), ',')) {
    read.statement_.clobbers_memory |= constraint == "~{memory}";
    // The labels of `asm goto` begin with `!`.
    const bool is_operand = !constraint.starts_with('~') && !constraint.starts_with('!');
    (is_operand ? read.operand_constraints_ : read.clobbers_).push_back(constraint);
    if (!is_operand) continue;
    assembly::Operand operand{.constraint = gcc_constraint(constraint),
                              .is_output = constraint.starts_with('='),
                              .is_memory = constraint.find('*') != std::string_view::npos};
    std::string& value = read.values_.emplace_back();
    if (operand.is_output && !operand.is_memory) {
      operand.bytes = next_result == results.end() ? 0 : bytes_of(*next_result++);
    } else if (next_argument != call.arguments.end()) {
      value = without_attributes(*next_argument++);
      operand.bytes = bytes_of(value);
      operand.leads_to_shared_memory = is_shared(value);
      read.is_plain_ &= value.find("addrspace(") == std::string::npos;
    }
    read.statement_.operands.push_back(std::move(operand));
  }
  return read;
}

std::string AssemblyCall::integer_of(const assembly::Value& value, Builder& code) const {
  std::string result = value.operand ? values_[*value.operand] : "i64 0";
  if (is_pointer(result)) result = code.cast("ptrtoint", result, "i64");
  result = value.is_upper_half ? upper_half(result, code) : resized(result, 8, code, "sext");
  if (value.offset != 0) result = code.add("i64", fmt::format("add {}, {}", result, value.offset));
  if (!value.is_loaded) return result;
  return code.add("i64", fmt::format("load i64, {}, align 1", code.cast("inttoptr", result, "i64*")));
}

std::string AssemblyCall::word_of(const assembly::Halves& halves, int bytes, Builder& code) const {
  std::string lower = resized(integer_of(halves.lower, code), bytes, code, "zext");
  if (bytes != assembly::wide_bytes) return lower;
  const std::string upper = resized(integer_of(halves.upper, code), bytes, code, "zext");
  const std::string shifted = code.add("i128", fmt::format("shl {}, 64", upper));
  return code.add("i128", fmt::format("or {}, {}", shifted, untyped(lower)));
}

void AssemblyCall::write_statement(const std::string& text, const std::vector<std::string>& inputs,
                                   Builder& code) const {
  std::vector<std::string_view> constraints = operand_constraints_;
  constraints.insert(constraints.end(), inputs.size(), "r");
  constraints.insert(constraints.end(), clobbers_.begin(), clobbers_.end());
  std::vector<std::string_view> arguments = call_.arguments;
  arguments.insert(arguments.end(), inputs.begin(), inputs.end());
  code.add_line(fmt::format(R"({}asm sideeffect "{}", "{},~{{r11}}"({}){})", result_,
                            escape(in_llvm_spelling(text)), fmt::join(constraints, ","),
                            fmt::join(arguments, ", "), call_.tail));
}

void AssemblyCall::write(const assembly::Rewrite& rewrite, Builder& code) const {
  if (rewrite.operation == assembly::Operation::Fence) return code.add("fence seq_cst");
  if (rewrite.operation == assembly::Operation::ReadClock)
    return write_statement(rewrite.text,
                           {code.add("i64", code.hook_call("i64", assembly::cycles_hook, "", ""))}, code);
  std::string place = integer_of(rewrite.address, code);
  const std::string expected = word_of(rewrite.expected, rewrite.bytes, code);
  std::string value = word_of(rewrite.value, rewrite.bytes, code);
  if (rewrite.selects_bit) select_bit(rewrite, place, value, code);
  const std::string address = code.cast("inttoptr", place, Builder::pointer_to(integer_type(rewrite.bytes)));
  if (rewrite.order == __ATOMIC_SEQ_CST) code.add("fence seq_cst");
  const std::string found = add_operation(rewrite, address, value, expected, code);
  if (rewrite.order == __ATOMIC_SEQ_CST) code.add("fence seq_cst");
  if (rewrite.bytes != assembly::wide_bytes) return write_statement(rewrite.text, {found}, code);
  const std::string differs = code.add("i1", fmt::format("icmp ne {}, {}", found, untyped(expected)));
  write_statement(
      rewrite.text,
      {code.cast("zext", differs, "i64"), code.cast("trunc", found, "i64"), upper_half(found, code)}, code);
}

}  // namespace shmcheck::sim::ir
