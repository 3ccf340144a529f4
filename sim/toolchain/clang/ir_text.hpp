// Reads LLVM's intermediate language as Clang prints it, one instruction a line. Its own headers would tie
// the command to one version, and few users have them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace shmcheck::sim::ir {

/// Splits at each `separator` outside quotes and brackets. The parts have no blanks around them.
std::vector<std::string_view> split(std::string_view text, char separator);

/// Between the quotes of a string, a byte may be a backslash and two hexadecimal digits.
std::string unescape(std::string_view text);
std::string escape(std::string_view bytes);

/// Of an argument such as `i32 %7`, or a type alone: the size of an integer or a pointer; otherwise 0.
int bytes_of(std::string_view typed);
bool is_pointer(std::string_view typed);

/// The location at the end of an instruction, such as `, !dbg !7`; empty if there is none.
std::string_view location_in(std::string_view tail);

/// A `call`, `invoke` or `callbr`, which is `head(arguments)tail`.
struct Call {
  /// It ends with the callee, or with the template and constraints of an `asm` statement.
  std::string_view head;
  std::vector<std::string_view> arguments;
  std::string_view tail;

  [[nodiscard]] std::string_view callee() const { return split(head, ' ').back(); }
  [[nodiscard]] std::string_view location() const { return location_in(tail); }
};

std::optional<Call> read_call(std::string_view line);

}  // namespace shmcheck::sim::ir
