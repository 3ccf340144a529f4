#include "shmcheck/sim/toolchain/clang/ir_atomics.hpp"

#include <map>

#include "shmcheck/sim/toolchain/clang/ir_text.hpp"

namespace shmcheck::sim::ir {
namespace {

/// Removes the last word of `text`, and returns it.
std::string_view take_last_word(std::string_view& text) {
  const std::string_view word = text.substr(text.rfind(' ') + 1);
  text.remove_suffix(word.size() + 1);
  return word;
}

// The line is `%N = load atomic [volatile] i128, ADDRESS ORDER, align 16`.
bool replace_wide_load(std::string_view result, std::vector<std::string_view> parts, Builder& code) {
  if (!parts[0].ends_with(" i128")) return false;
  const std::string_view order = take_last_word(parts[1]);
  const int number = order == "seq_cst"   ? __ATOMIC_SEQ_CST
                     : order == "acquire" ? __ATOMIC_ACQUIRE
                                          : __ATOMIC_RELAXED;
  code.add(fmt::format("{} = {}", result, code.wide_load(parts[1], number)));
  return true;
}

/// A loop of compare-exchanges, as the processor runs it. `%new` is to be computed from `%old` and
/// `%operand`.
constexpr const char* update_loop =
    R"(define internal {type} @{name}({type}* %pointer, {type} %operand) alwaysinline nounwind {{
start:
  %word = bitcast {type}* %pointer to i{bits}*
  %first = load atomic i{bits}, i{bits}* %word monotonic, align {bytes}
  br label %again
again:
  %expected = phi i{bits} [%first, %start], [%found, %again]
  %old = bitcast i{bits} %expected to {type}
  {computation}
  %desired = bitcast {type} %new to i{bits}
  %pair = cmpxchg i{bits}* %word, i{bits} %expected, i{bits} %desired {order} monotonic, align {bytes}
  %found = extractvalue {{ i{bits}, i1 }} %pair, 0
  %is_done = extractvalue {{ i{bits}, i1 }} %pair, 1
  br i1 %is_done, label %done, label %again
done:
  ret {type} %old
}})";

// The line is `%N = atomicrmw [volatile] OPERATION ADDRESS, TYPE OPERAND ORDER, align N`.
bool replace_update(std::string_view result, std::vector<std::string_view> parts, Builder& code) {
  static const std::map<std::string_view, std::string_view> comparisons{
      {"max", "sgt"}, {"min", "slt"}, {"umax", "ugt"}, {"umin", "ult"}};
  const std::vector<std::string_view> words = split(parts[0], ' ');
  const auto operation = words.begin() + (words[3] == "volatile" ? 4 : 3);
  const std::string_view order = take_last_word(parts[1]);
  const std::string_view type = parts[1].substr(0, parts[1].find(' '));
  const int bytes = type == "float" ? 4 : type == "double" ? 8 : bytes_of(type);
  const bool is_real = *operation == "fadd" || *operation == "fsub";
  if ((!is_real && !comparisons.contains(*operation)) || bytes == 0 || bytes > 8) return false;

  const std::string name = fmt::format("__shmcheck_{}_{}_{}", *operation, type, order);
  const std::string computation =
      is_real ? fmt::format("%new = {} {} %old, %operand", *operation, type)
              : fmt::format(
                    "%stays = icmp {0} {1} %old, %operand\n  %new = select i1 %stays, {1} %old, {1} %operand",
                    comparisons.at(*operation), type);
  code.require(name, fmt::format(update_loop, fmt::arg("type", type), fmt::arg("name", name),
                                 fmt::arg("bits", 8 * bytes), fmt::arg("bytes", bytes),
                                 fmt::arg("computation", computation), fmt::arg("order", order)));
  code.add(fmt::format("{} = call {} @{}({}, {})", result, type, name,
                       std::string_view(operation[1].data(), parts[0].end()), parts[1]));
  return true;
}

}  // namespace

bool replace_unhooked_atomic(std::string_view line, Builder& code) {
  const std::string_view result = line.substr(0, line.find(' '));
  const bool is_load = line.substr(result.size()).starts_with(" = load atomic ");
  if (!is_load && !line.substr(result.size()).starts_with(" = atomicrmw ")) return false;
  code.move_to(location_in(line));
  return (is_load ? replace_wide_load : replace_update)(result, split(line, ','), code);
}

}  // namespace shmcheck::sim::ir
