// The printf family. The host formats, once what it will read and write has been checked.
#include "shmcheck/sim/models/libc/print.hpp"

#include <printf.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/reductions.hpp"
#include "shmcheck/sim/models/libc/bytes.hpp"
#include "shmcheck/sim/models/libc/parts.hpp"
#include "shmcheck/sim/models/libc/stream.hpp"

namespace shmcheck::sim::libc {
namespace {

using std::size_t;

constexpr size_t max_arguments = 128;

/// The arguments by position; 0 stands in for a floating-point number.
using Words = std::array<std::uintptr_t, max_arguments>;

void fetch_arguments(const char* format, va_list arguments, Words& words) {
  std::array<int, max_arguments> types{};
  const size_t count = parse_printf_format(format, types.size(), types.data());
  if (count > max_arguments) unsupported(text("a format with more than {} arguments", max_arguments));
  va_list copy;
  va_copy(copy, arguments);
  for (size_t index = 0; index < count; ++index) {
    if (types[index] == (PA_DOUBLE | PA_FLAG_LONG_DOUBLE)) {
      va_arg(copy, long double);
    } else if (types[index] == PA_DOUBLE) {
      va_arg(copy, double);
    } else {
      words[index] = va_arg(copy, std::uintptr_t);
    }
  }
  va_end(copy);
}

/// Walks a format and checks the memory behind each `%s` and `%n`.
class PointerChecker {
 public:
  PointerChecker(std::string_view format, const Words& words, std::string_view operation)
      : rest_(format), words_(words), operation_(operation) {}

  void run() {
    for (size_t percent = 0; (percent = rest_.find('%')) != std::string_view::npos;) {
      rest_.remove_prefix(percent + 1);
      check_conversion();
    }
  }

 private:
  static constexpr std::string_view digits = "0123456789";

  std::string_view take_any(std::string_view set) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_not_of(set));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool take(char wanted) {
    if (!rest_.starts_with(wanted)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  size_t take_number() {
    const std::string_view number = take_any(digits);
    return number.empty() ? 0 : std::strtoul(number.data(), nullptr, 10);
  }

  /// The `2` of `2$`, or 0.
  size_t take_position() {
    const std::string_view before = rest_;
    const size_t position = take_number();
    if (take('$')) return position;
    rest_ = before;
    return 0;
  }

  std::uintptr_t argument(size_t position) {
    return words_[std::min(position != 0 ? position - 1 : next_++, max_arguments - 1)];
  }

  /// Parses a width or a precision. A negative one becomes huge, which for a precision means no limit.
  size_t take_amount() {
    return take('*') ? static_cast<size_t>(static_cast<int>(argument(take_position()))) : take_number();
  }

  void check_conversion() {
    const size_t position = take_position();
    take_any("-+ #0'I");
    take_amount();
    const size_t precision = take('.') ? take_amount() : SIZE_MAX;
    const std::string_view length = take_any("hlLqjzZt");
    if (rest_.empty()) return;
    const char conversion = rest_.front();
    rest_.remove_prefix(1);
    if (conversion == 'm') use_errno();
    if (std::string_view("diouxXbBeEfFgGaAcCsSpn").find(conversion) == std::string_view::npos) return;

    auto* pointer = reinterpret_cast<char*>(argument(position));
    if (conversion == 'n') {
      check_write(pointer, integer_bytes(length), operation_);
    } else if (pointer == nullptr) {
      // glibc prints `(null)`.
    } else if (conversion == 'S' || (conversion == 's' && length == "l")) {
      find_first(reinterpret_cast<wchar_t*>(pointer), precision, operation_,
                 [](wchar_t wide) { return wide == 0; });
    } else if (conversion == 's' && precision != 0) {
      read_string(pointer, operation_, precision);
    } else if (conversion != 's') {
      note_computed_from(reinterpret_cast<std::uintptr_t>(pointer));
    }
  }

  std::string_view rest_;
  const Words& words_;
  std::string_view operation_;
  size_t next_ = 0;
};

/// Formats, and passes the text to `deliver`, which returns whether it was written.
template <class Deliver>
int print(const char* format, va_list arguments, std::string_view operation, Deliver deliver) {
  Scratch scratch;
  const std::optional<std::string_view> formatted = format_checked(scratch, format, arguments, operation);
  return formatted && deliver(*formatted) ? static_cast<int>(formatted->size()) : -1;
}

int to_stream(Stream* stream, const char* format, va_list arguments) {
  return print(format, arguments, "fprintf", [&](std::string_view output) {
    return Stream::checked(stream, "fprintf").write(output) == output.size();
  });
}

int to_output(const char* format, va_list arguments) {
  return print(format, arguments, "printf", [](std::string_view output) {
    return Stream::standard_output("printf").write(output) == output.size();
  });
}

int to_descriptor(int descriptor, const char* format, va_list arguments) {
  return print(format, arguments, "dprintf",
               [&](std::string_view output) { return write_text(descriptor, output) == output.size(); });
}

int to_array(char* array, size_t room, const char* format, va_list arguments) {
  const std::string_view operation = room == SIZE_MAX ? "sprintf" : "snprintf";
  return print(format, arguments, operation, [&](std::string_view output) {
    put_truncated(array, room, output, operation);
    return true;
  });
}

int to_heap(char** string, const char* format, va_list arguments) {
  return print(format, arguments, "asprintf", [&](std::string_view output) {
    char* copy = duplicate(output, "asprintf");
    if (copy != nullptr) write_object(string, copy, "asprintf");
    return copy != nullptr;
  });
}

int to_unbounded_array(char* array, const char* format, va_list arguments) {
  return to_array(array, SIZE_MAX, format, arguments);
}

// What _FORTIFY_SOURCE calls instead, with a level of checking and the array's real size.

int fortified_output(int /*level*/, const char* format, va_list arguments) {
  return to_output(format, arguments);
}

template <auto Print, class Target>
int fortified(Target target, int /*level*/, const char* format, va_list arguments) {
  return Print(target, format, arguments);
}

[[noreturn]] void report_overflow() {
  end_with_finding(model::BugKind::Assertion, "_FORTIFY_SOURCE detected a buffer overflow");
}

int fortified_array(char* array, size_t room, int /*level*/, size_t real_room, const char* format,
                    va_list arguments) {
  if (room > real_room) report_overflow();
  return to_array(array, room, format, arguments);
}

int fortified_unbounded_array(char* array, int /*level*/, size_t real_room, const char* format,
                              va_list arguments) {
  const int length = to_array(array, real_room, format, arguments);
  if (length >= 0 && static_cast<size_t>(length) >= real_room) report_overflow();
  return length;
}

}  // namespace

size_t integer_bytes(std::string_view length) {
  if (length.empty()) return sizeof(int);
  if (length == "hh") return sizeof(char);
  return length == "h" ? sizeof(short) : sizeof(long);
}

std::optional<std::string_view> format_checked(Scratch& scratch, const char* format, va_list arguments,
                                               std::string_view operation) {
  const std::string_view pattern = read_string(format, operation);
  Words words{};
  fetch_arguments(format, arguments, words);
  PointerChecker(pattern, words, operation).run();

  for (size_t room = Scratch::small_bytes;;) {
    char* buffer = scratch.reserve(room);
    va_list copy;
    va_copy(copy, arguments);
    const int length = std::vsnprintf(buffer, room, format, copy);
    va_end(copy);
    if (length < 0) return std::nullopt;
    if (static_cast<size_t>(length) < room) return std::string_view(buffer, length);
    room = static_cast<size_t>(length) + 1;
  }
}

void add_print_imports(Imports& imports) {
  Forms<to_output>::add(imports, "printf", "vprintf");
  Forms<to_stream, Stream*>::add(imports, "fprintf", "vfprintf");
  Forms<to_descriptor, int>::add(imports, "dprintf", "vdprintf");
  Forms<to_unbounded_array, char*>::add(imports, "sprintf", "vsprintf");
  Forms<to_array, char*, size_t>::add(imports, "snprintf", "vsnprintf");
  Forms<to_heap, char**>::add(imports, "asprintf", "vasprintf");
  Forms<fortified_output, int>::add(imports, "__printf_chk", "__vprintf_chk");
  Forms<fortified<to_stream, Stream*>, Stream*, int>::add(imports, "__fprintf_chk", "__vfprintf_chk");
  Forms<fortified<to_descriptor, int>, int, int>::add(imports, "__dprintf_chk", "__vdprintf_chk");
  Forms<fortified<to_heap, char**>, char**, int>::add(imports, "__asprintf_chk", "__vasprintf_chk");
  Forms<fortified_unbounded_array, char*, int, size_t>::add(imports, "__sprintf_chk", "__vsprintf_chk");
  Forms<fortified_array, char*, size_t, int, size_t>::add(imports, "__snprintf_chk", "__vsnprintf_chk");
}

}  // namespace shmcheck::sim::libc
