// `cmpxchg16b` compares rdx:rax with memory. If they are equal it stores rcx:rbx, and otherwise it loads
// rdx:rax.
#include <array>

#include "shmcheck/sim/toolchain/assembly/instruction.hpp"
#include "shmcheck/sim/toolchain/assembly/rewrite.hpp"

namespace shmcheck::sim::assembly {
namespace {

enum Register : std::uint8_t { Rax, Rbx, Rcx, Rdx };

/// `%%rax` or `%%eax`, and so on.
std::optional<Register> register_named(std::string_view word) {
  const bool fits = word.size() == 5 && (word.starts_with("%%r") || word.starts_with("%%e")) &&
                    word[3] >= 'a' && word[3] <= 'd' && word[4] == 'x';
  return fits ? std::optional(static_cast<Register>(word[3] - 'a')) : std::nullopt;
}

/// What the four registers hold when the instruction is reached.
class Registers {
 public:
  explicit Registers(const Statement& statement) : statement_(statement) {
    for (const Register each : {Rax, Rbx, Rcx, Rdx})
      contents_[each] = {statement.value_in_register(std::string(1, static_cast<char>('a' + each))), each};
    const std::optional<Value> both = statement.value_in_register("A");
    if (both && both->operand && statement.operands[*both->operand].bytes == wide_bytes) {
      contents_[Rax].value = both;
      contents_[Rdx].value = Value{.operand = both->operand, .is_upper_half = true};
    }
  }

  /// False unless the instruction only sets one of them.
  bool follow(const std::vector<std::string_view>& words) {
    const std::optional<Register> target = words.size() == 3 ? register_named(words[2]) : std::nullopt;
    if (!target) return false;
    Content& content = contents_[*target];
    if (words[0].starts_with("xor") && words[1] == words[2]) {
      content.value = Value{};
      return true;
    }
    if ((words[0] != "mov" && words[0] != "movq") || !words[2].starts_with("%%r")) return false;
    if (const std::optional<Register> source = register_named(words[1])) {
      content = contents_[*source];
      return true;
    }
    content.value = statement_.address_of(words[1]);
    if (content.value) {
      content.value->is_loaded = true;
    } else {
      content.value = statement_.value_of(words[1]);
    }
    return content.value.has_value();
  }

  [[nodiscard]] std::optional<Halves> joined(Register upper, Register lower) const {
    const std::optional<Value>& low = contents_[lower].value;
    const std::optional<Value>& high = contents_[upper].value;
    return low && high ? std::optional(Halves{*low, *high}) : std::nullopt;
  }

  /// The way to load 16 bytes at once: whatever the registers hold is both expected and desired.
  [[nodiscard]] bool only_load() const {
    return are_equally_unknown(Rax, Rbx) && are_equally_unknown(Rdx, Rcx);
  }

 private:
  struct Content {
    /// If there is none, the content is whatever `origin` held before the statement.
    std::optional<Value> value;
    Register origin = Rax;
  };

  [[nodiscard]] bool are_equally_unknown(Register one, Register other) const {
    return !contents_[one].value && !contents_[other].value &&
           contents_[one].origin == contents_[other].origin;
  }

  const Statement& statement_;
  std::array<Content, 4> contents_;
};

}  // namespace

std::optional<Rewrite> rewrite_wide_exchange(const Statement& statement) {
  const std::optional<WideInstruction> instruction = read_wide_instruction(statement.text);
  if (!instruction || statement.names_shared_memory(instruction->rest)) return std::nullopt;
  Registers registers(statement);
  for (const std::vector<std::string_view>& words : instruction->before) {
    if (!registers.follow(words)) return std::nullopt;
  }
  const std::optional<Value> address = statement.address_of(instruction->target);
  const std::optional<Halves> expected = registers.only_load() ? Halves{} : registers.joined(Rdx, Rax);
  const std::optional<Halves> desired = registers.only_load() ? Halves{} : registers.joined(Rcx, Rbx);
  if (!address || !expected || !desired) return std::nullopt;

  // What is left of the statement sets the zero flag and rdx:rax, whichever registers its inputs are in.
  const auto input = [&](std::size_t index) {
    return "%" + std::to_string(statement.operands.size() + index);
  };
  return Rewrite{.operation = registers.only_load() ? Operation::Load : Operation::CompareExchange,
                 .bytes = wide_bytes,
                 .address = *address,
                 .value = *desired,
                 .expected = *expected,
                 .text = "test " + input(0) + ", " + input(0) + "; mov " + input(1) + ", %%r11; mov " +
                         input(2) + ", %%rdx; mov %%r11, %%rax" + instruction->rest};
}

}  // namespace shmcheck::sim::assembly
