// The scanf family, one conversion at a time, so that each target is checked before it is written.
#include <array>
#include <bitset>
#include <cctype>
#include <cstdlib>
#include <string>

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/models/libc/bytes.hpp"
#include "shmcheck/sim/models/libc/parts.hpp"
#include "shmcheck/sim/models/libc/print.hpp"
#include "shmcheck/sim/models/libc/stream.hpp"

namespace shmcheck::sim::libc {
namespace {

using std::size_t;
using ByteSet = std::bitset<256>;

bool is_among(int byte, std::string_view set) {
  return set.find(static_cast<char>(byte)) != std::string_view::npos;
}

class Scanner {
 public:
  /// Reads `stream`, or `string` if that is null.
  Scanner(Stream* stream, std::string_view string, std::string_view operation)
      : stream_(stream), string_(string), operation_(operation) {}

  int run(const char* format, va_list arguments) {
    format_ = read_string(format, operation_);
    va_copy(arguments_, arguments);
    bool matches = true;
    while (matches && !format_.empty()) matches = follow_directive();
    va_end(arguments_);
    return assigned_ == 0 && input_ended_ ? EOF : assigned_;
  }

 private:
  struct Conversion {
    bool assigns;
    bool allocates;
    size_t width;
    std::string_view length;
    char letter;
  };

  int peek(size_t ahead = 0) {
    const std::string_view input = stream_ != nullptr ? stream_->peek(ahead + 1) : string_.substr(consumed_);
    return ahead < input.size() ? static_cast<unsigned char>(input[ahead]) : EOF;
  }

  void skip(size_t count) {
    if (stream_ != nullptr) stream_->skip(count);
    consumed_ += count;
  }

  void skip_blanks() {
    while (std::isspace(peek()) != 0) skip(1);
  }

  bool has_input() {
    input_ended_ = peek() == EOF;
    return !input_ended_;
  }

  bool match(char literal) {
    if (!has_input() || peek() != static_cast<unsigned char>(literal)) return false;
    skip(1);
    return true;
  }

  std::string_view take_format(size_t count) {
    const std::string_view taken = format_.substr(0, count);
    format_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view take_any(std::string_view set) { return take_format(format_.find_first_not_of(set)); }

  bool follow_directive() {
    const char first = take_format(1).front();
    if (std::isspace(static_cast<unsigned char>(first)) != 0) {
      skip_blanks();
      return true;
    }
    if (first != '%') return match(first);

    Conversion conversion{.assigns = !is_among('*', take_any("*'"))};
    const std::string_view width = take_any("0123456789");
    conversion.width = width.empty() ? 0 : std::strtoul(width.data(), nullptr, 10);
    conversion.allocates = !take_any("m").empty();
    conversion.length = take_any("hlLqjzt");
    if (format_.empty()) return false;
    conversion.letter = take_format(1).front();
    return convert(conversion);
  }

  bool convert(const Conversion& conversion) {
    const char letter = conversion.letter;
    if (!is_among(letter, "c[n")) skip_blanks();
    if (letter == '%') return match('%');
    if (letter == 'n') {
      if (conversion.assigns)
        put_bytes(va_arg(arguments_, void*), &consumed_, integer_bytes(conversion.length), operation_);
      return true;
    }
    const bool is_text = is_among(letter, "sc[") && conversion.length.empty();
    if (!is_text && !is_among(letter, "diouxXpaAeEfFgG"))
      unsupported(text("{} with the conversion %{}{}", operation_, conversion.length, letter));
    if (!has_input() || !(is_text ? convert_text(conversion) : convert_number(conversion))) return false;
    if (conversion.assigns) ++assigned_;
    return true;
  }

  /// Takes what follows `%[`.
  ByteSet take_set() {
    const bool negated = format_.starts_with('^');
    if (negated) take_format(1);
    const std::string_view members = take_format(format_.find(']', 1));
    take_format(1);
    const auto at = [&](size_t index) -> unsigned { return static_cast<unsigned char>(members[index]); };
    ByteSet set;
    for (size_t index = 0; index < members.size(); ++index) {
      const bool is_range =
          at(index) == '-' && index > 0 && index + 1 < members.size() && at(index - 1) <= at(index + 1);
      const unsigned last = at(is_range ? index + 1 : index);
      for (unsigned byte = at(is_range ? index - 1 : index); byte <= last; ++byte) set.set(byte);
    }
    return negated ? ~set : set;
  }

  bool convert_text(const Conversion& conversion) {
    const bool is_string = conversion.letter != 'c';
    ByteSet accepted = conversion.letter == '[' ? take_set() : ~ByteSet();
    if (conversion.letter == 's') {
      for (const char blank : std::string_view(" \t\n\v\f\r")) accepted.reset(blank);
    }
    const size_t unstated_width = is_string ? SIZE_MAX : 1;
    const size_t width = conversion.width != 0 ? conversion.width : unstated_width;
    std::pmr::string word(arena());
    for (int byte = 0; word.size() < width && (byte = peek()) != EOF && accepted[byte]; skip(1))
      word.push_back(static_cast<char>(byte));
    if (word.empty() || !conversion.assigns) return !word.empty();

    if (conversion.allocates) {
      char* copy = duplicate(word, operation_);
      write_object(va_arg(arguments_, char**), copy, operation_);
      return copy != nullptr;
    }
    put_bytes(va_arg(arguments_, char*), word.c_str(), word.size() + (is_string ? 1 : 0), operation_);
    return true;
  }

  bool convert_number(const Conversion& conversion) {
    std::array<char, 512> candidate{};
    const size_t limit = std::min(conversion.width != 0 ? conversion.width : SIZE_MAX, candidate.size() - 1);
    for (size_t index = 0; index < limit; ++index) {
      const int byte = peek(index);
      if (byte == EOF || (std::isalnum(byte) == 0 && !is_among(byte, "+-.()"))) break;
      candidate[index] = static_cast<char>(byte);
    }
    std::array<char, 16> format{};
    fmt::format_to_n(format.data(), format.size() - 1, "%{}{}%n", conversion.length.substr(0, 2),
                     conversion.letter);
    alignas(long double) std::array<char, sizeof(long double)> value{};
    int used = 0;
    if (std::sscanf(candidate.data(), format.data(), value.data(), &used) != 1) return false;
    skip(used);
    if (conversion.assigns)
      put_bytes(va_arg(arguments_, void*), value.data(), number_bytes(conversion), operation_);
    return true;
  }

  static size_t number_bytes(const Conversion& conversion) {
    if (conversion.letter == 'p') return sizeof(void*);
    if (is_among(conversion.letter, "diouxX")) return integer_bytes(conversion.length);
    if (conversion.length.empty()) return sizeof(float);
    return conversion.length == "l" ? sizeof(double) : sizeof(long double);
  }

  Stream* stream_;
  std::string_view string_;
  std::string_view operation_;
  std::string_view format_;
  va_list arguments_{};
  size_t consumed_ = 0;
  int assigned_ = 0;
  bool input_ended_ = false;
};

/// Like glibc's `sscanf`, it reads the whole string first.
int from_string(const char* string, const char* format, va_list arguments) {
  return Scanner(nullptr, read_string(string, "sscanf"), "sscanf").run(format, arguments);
}

int from_stream(Stream* stream, const char* format, va_list arguments) {
  return Stream::checked(stream, "fscanf").locked([&] {
    return Scanner(stream, {}, "fscanf").run(format, arguments);
  });
}

int from_input(const char* format, va_list arguments) {
  return from_stream(&Stream::standard_input("scanf"), format, arguments);
}

}  // namespace

void add_scan_imports(Imports& imports) {
  Forms<from_string, const char*>::add(imports, "sscanf", "vsscanf");
  Forms<from_string, const char*>::add(imports, "__isoc99_sscanf", "__isoc99_vsscanf");
  Forms<from_stream, Stream*>::add(imports, "fscanf", "vfscanf");
  Forms<from_stream, Stream*>::add(imports, "__isoc99_fscanf", "__isoc99_vfscanf");
  Forms<from_input>::add(imports, "scanf", "vscanf");
  Forms<from_input>::add(imports, "__isoc99_scanf", "__isoc99_vscanf");
}

}  // namespace shmcheck::sim::libc
