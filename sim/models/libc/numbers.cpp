// Text to numbers. The host parses a copy; the program has read the number and the byte that ends it.
#include <cctype>
#include <cstdlib>
#include <cstring>

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/libc/parts.hpp"
#include "shmcheck/sim/models/libc/scratch.hpp"

namespace shmcheck::sim::libc {
namespace {

bool is_sign(char byte) { return byte == '+' || byte == '-'; }

template <class Parser>
auto parse(const char* string, char** end, std::string_view operation, Parser parser) {
  constexpr std::size_t longest_bytes = 1 << 16;
  const std::size_t readable = readable_bytes(string, longest_bytes, operation);
  const auto skip = [&](std::size_t index, auto belongs) {
    while (index < readable && belongs(static_cast<unsigned char>(string[index]))) ++index;
    return index;
  };
  const std::size_t blanks = skip(0, [](int byte) { return std::isspace(byte) != 0; });
  const std::size_t candidate = skip(blanks, [](int byte) {
    return std::isalnum(byte) != 0 ||
           std::string_view("+-.()_").find(static_cast<char>(byte)) != std::string_view::npos;
  });

  Scratch scratch;
  char* copy = scratch.reserve(candidate + 1);
  std::memcpy(copy, string, candidate);
  copy[candidate] = '\0';
  char* copy_end = copy;
  const auto value = parser(copy, &copy_end);

  const auto used = static_cast<std::size_t>(copy_end - copy);
  check_read(string, (used != 0 ? used : blanks + (is_sign(copy[blanks]) ? 1 : 0)) + 1, operation);
  if (end != nullptr) write_object(end, const_cast<char*>(string) + used, operation);
  return value;
}

long to_signed(const char* string, char** end, int base) {
  return parse(string, end, "strtol", [&](char* copy, char** stop) { return std::strtol(copy, stop, base); });
}

unsigned long to_unsigned(const char* string, char** end, int base) {
  return parse(string, end, "strtoul",
               [&](char* copy, char** stop) { return std::strtoul(copy, stop, base); });
}

float to_float(const char* string, char** end) { return parse(string, end, "strtof", std::strtof); }
double to_double(const char* string, char** end) { return parse(string, end, "strtod", std::strtod); }
long double to_long_double(const char* string, char** end) {
  return parse(string, end, "strtold", std::strtold);
}

}  // namespace

// The `_l` forms have a locale as their last argument, which can only be the C locale.
void add_number_imports(Imports& imports) {
  imports.model({"strtol", "strtoll", "strtoq", "strtoimax", "strtol_l", "strtoll_l"}, to_signed);
  imports.model({"strtoul", "strtoull", "strtouq", "strtoumax", "strtoul_l", "strtoull_l"}, to_unsigned);
  imports.model({"strtof", "strtof_l", "__strtof_l"}, to_float);
  imports.model({"strtod", "strtod_l", "__strtod_l"}, to_double);
  imports.model({"strtold", "strtold_l"}, to_long_double);
  imports.model("atoi", [](const char* string) { return static_cast<int>(to_signed(string, nullptr, 10)); });
  imports.model({"atol", "atoll"}, [](const char* string) { return to_signed(string, nullptr, 10); });
  imports.model("atof", [](const char* string) { return to_double(string, nullptr); });
}

}  // namespace shmcheck::sim::libc
