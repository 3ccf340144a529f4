// The functions of <string.h> and <wchar.h>. Each reads and writes just the bytes that it needs.
#include <libgen.h>

#include <algorithm>
#include <bitset>
#include <cctype>
#include <cstdint>
#include <cstring>

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/models/libc/bytes.hpp"
#include "shmcheck/sim/models/libc/parts.hpp"

namespace shmcheck::sim::libc {
namespace {

using std::size_t;
using Byte = unsigned char;

ProcessLocal<char*> next_token;

/// Returns the end of the copy.
void* copy(void* target, const void* source, size_t size, std::string_view operation) {
  check_read(source, size, operation);
  put_bytes(target, source, size, operation);
  return static_cast<char*>(target) + size;
}

/// As `stpncpy`.
char* copy_padded(char* target, const char* source, size_t size, std::string_view operation) {
  const std::string_view string = size == 0 ? std::string_view() : read_string(source, operation, size);
  put_bytes(target, string.data(), string.size(), operation);
  fill_bytes(target + string.size(), 0, size - string.size(), operation);
  return target + string.size();
}

char* append(char* target, const char* source, size_t limit, std::string_view operation) {
  char* end = target + read_string(target, operation).size();
  put_string(end, read_string(source, operation, limit), operation);
  return target;
}

enum class Comparison : std::uint8_t { Memory, String, StringIgnoringCase };

/// Reads both up to and including the first difference.
template <Comparison Kind, class Element = Byte>
int compare(const void* left_start, const void* right_start, size_t limit, std::string_view operation) {
  const auto* left = static_cast<const Element*>(left_start);
  const auto* right = static_cast<const Element*>(right_start);
  const auto fold = [](Element element) -> int {
    return Kind == Comparison::StringIgnoringCase ? std::tolower(element) : element;
  };
  constexpr size_t stride_bytes = 256;
  size_t count = 0;
  size_t readable = 0;
  int left_value = 0;
  int right_value = 0;
  while (count < limit && left_value == right_value) {
    while (readable < (count + 1) * sizeof(Element)) {
      const size_t more =
          readable_bytes(static_cast<const char*>(left_start) + readable, stride_bytes, operation);
      readable += readable_bytes(static_cast<const char*>(right_start) + readable, more, operation);
    }
    left_value = fold(left[count]);
    right_value = fold(right[count]);
    ++count;
    if (Kind != Comparison::Memory && left_value == 0) break;
  }
  check_read(left, count * sizeof(Element), operation);
  check_read(right, count * sizeof(Element), operation);
  check_compared(left, right, count * sizeof(Element), operation);
  // A string's bytes also decide where it ends.
  if (Kind != Comparison::Memory) check_set(left, count * sizeof(Element), operation);
  if (sizeof(Element) == 1) return left_value - right_value;
  return (left_value > right_value ? 1 : 0) - (left_value < right_value ? 1 : 0);
}

template <class Element>
const Element* find_element(const Element* start, Element wanted, size_t limit, std::string_view operation) {
  const size_t index =
      find_first(start, limit, operation, [&](Element element) { return element == wanted; });
  return index == limit ? nullptr : start + index;
}

const Byte* find_last(const Byte* start, int wanted, size_t size) {
  for (size_t index = size; index-- > 0;) {
    if (read_object(start + index, "memrchr") == static_cast<Byte>(wanted)) return start + index;
  }
  return nullptr;
}

/// As `strchrnul`.
const char* find_or_end(const char* string, int wanted, std::string_view operation) {
  return string + find_first(string, SIZE_MAX, operation,
                             [&](char byte) { return byte == static_cast<char>(wanted) || byte == '\0'; });
}

const char* find_character(const char* string, int wanted) {
  const char* found = find_or_end(string, wanted, "strchr");
  return *found == static_cast<char>(wanted) ? found : nullptr;
}

const char* find_last_character(const char* string, int wanted) {
  return std::strrchr(read_string(string, "strrchr").data(), wanted);
}

/// The length of the prefix whose bytes are all inside `set`, or all outside it.
size_t span(const char* string, const char* set, bool inside, std::string_view operation) {
  std::bitset<256> members;
  for (const char byte : read_string(set, operation)) members.set(static_cast<Byte>(byte));
  return find_first(string, SIZE_MAX, operation,
                    [&](char byte) { return byte == '\0' || members[static_cast<Byte>(byte)] != inside; });
}

/// Reads up to the end of the first match.
template <Comparison Kind>
const char* search(const char* haystack, size_t limit, std::string_view needle, std::string_view operation) {
  if (needle.empty()) return haystack;
  const auto same = [](Byte left, Byte right) {
    return Kind == Comparison::StringIgnoringCase ? std::tolower(left) == std::tolower(right) : left == right;
  };
  const char* match = nullptr;
  find_first(haystack, limit, operation, [&](const char& last) {
    if (Kind != Comparison::Memory && last == '\0') return true;
    if (static_cast<size_t>(&last + 1 - haystack) < needle.size()) return false;
    const char* start = &last + 1 - needle.size();
    if (std::equal(needle.begin(), needle.end(), start, same)) match = start;
    return match != nullptr;
  });
  return match;
}

/// Ends the token at the first delimiter. Returns what follows that, or null if there is none.
char* cut_token(char* token, const char* delimiters, std::string_view operation) {
  char* end = token + span(token, delimiters, false, operation);
  if (*end == '\0') return nullptr;
  write_object(end, '\0', operation);
  return end + 1;
}

char* take_token(char* string, const char* delimiters, char** next, std::string_view operation) {
  char* token = string != nullptr ? string : read_object(next, operation);
  token += span(token, delimiters, true, operation);
  char* rest = cut_token(token, delimiters, operation);
  write_object(next, rest != nullptr ? rest : token + std::strlen(token), operation);
  return *token == '\0' ? nullptr : token;
}

char* separate(char** next, const char* delimiters) {
  char* token = read_object(next, "strsep");
  if (token != nullptr) write_object(next, cut_token(token, delimiters, "strsep"), "strsep");
  return token;
}

size_t transform(char* target, const char* source, size_t room) {
  const std::string_view string = read_string(source, "strxfrm");
  put_bytes(target, source, std::min(room, string.size() + 1), "strxfrm");
  return string.size();
}

/// Wraps `dirname` or POSIX's `basename`, which truncate `path` in place or return a host constant.
template <char* (*Cut)(char*)>
char* cut_path(char* path) {
  if (path == nullptr) return Cut(path);
  const std::string_view copy = keep_text(read_string(path, "dirname"));
  char* const start = const_cast<char*>(copy.data());
  char* const part = Cut(start);
  if (part < start || part > copy.end()) return part;
  if (std::strlen(start) < copy.size()) write_object(path + std::strlen(start), '\0', "dirname");
  return path + (part - start);
}

void add_writing_imports(Imports& imports) {
  imports.model("memcpy", [](void* to, const void* from, size_t size) {
    copy(to, from, size, "memcpy");
    return to;
  });
  imports.model("memmove", [](void* to, const void* from, size_t size) {
    copy(to, from, size, "memmove");
    return to;
  });
  imports.model("mempcpy",
                [](void* to, const void* from, size_t size) { return copy(to, from, size, "mempcpy"); });
  imports.model("bcopy", [](const void* from, void* to, size_t size) { copy(to, from, size, "bcopy"); });
  imports.model("memccpy", [](void* to, const Byte* from, int last, size_t size) -> void* {
    const Byte* found = find_element(from, static_cast<Byte>(last), size, "memccpy");
    void* end = copy(to, from, found != nullptr ? found + 1 - from : size, "memccpy");
    return found != nullptr ? end : nullptr;
  });
  imports.model("memset", [](void* to, int byte, size_t size) {
    fill_bytes(to, byte, size, "memset");
    return to;
  });
  imports.model({"bzero", "explicit_bzero", "__explicit_bzero_chk"},
                [](void* to, size_t size) { fill_bytes(to, 0, size, "bzero"); });
  imports.model("strcpy", [](char* to, const char* from) {
    copy(to, from, read_string(from, "strcpy").size() + 1, "strcpy");
    return to;
  });
  imports.model("stpcpy", [](char* to, const char* from) {
    return put_string(to, read_string(from, "stpcpy"), "stpcpy");
  });
  imports.model("strncpy", [](char* to, const char* from, size_t size) {
    copy_padded(to, from, size, "strncpy");
    return to;
  });
  imports.model("stpncpy", [](char* to, const char* from, size_t size) {
    return copy_padded(to, from, size, "stpncpy");
  });
  imports.model("strcat", [](char* to, const char* from) { return append(to, from, SIZE_MAX, "strcat"); });
  imports.model("strncat",
                [](char* to, const char* from, size_t limit) { return append(to, from, limit, "strncat"); });
  imports.model({"strxfrm", "strxfrm_l", "__strxfrm_l"}, transform);
  imports.model("strtok", [](char* string, const char* set) {
    return take_token(string, set, &next_token.get(), "strtok");
  });
  imports.model("strtok_r", [](char* string, const char* set, char** next) {
    return take_token(string, set, next, "strtok_r");
  });
  imports.model("strsep", separate);
  imports.model("dirname", cut_path<dirname>);
  imports.model("__xpg_basename", cut_path<__xpg_basename>);
}

void add_comparing_imports(Imports& imports) {
  using enum Comparison;
  imports.model({"memcmp", "bcmp", "__memcmpeq"}, [](const void* left, const void* right, size_t size) {
    return compare<Memory>(left, right, size, "memcmp");
  });
  imports.model({"strcmp", "strcoll", "strcoll_l", "__strcoll_l"}, [](const char* left, const char* right) {
    return compare<String>(left, right, SIZE_MAX, "strcmp");
  });
  imports.model("strncmp", [](const char* left, const char* right, size_t limit) {
    return compare<String>(left, right, limit, "strncmp");
  });
  imports.model("strcasecmp", [](const char* left, const char* right) {
    return compare<StringIgnoringCase>(left, right, SIZE_MAX, "strcasecmp");
  });
  imports.model("strncasecmp", [](const char* left, const char* right, size_t limit) {
    return compare<StringIgnoringCase>(left, right, limit, "strncasecmp");
  });
}

void add_searching_imports(Imports& imports) {
  using enum Comparison;
  imports.model("strlen", [](const char* string) { return read_string(string, "strlen").size(); });
  imports.model("strnlen", [](const char* string, size_t limit) {
    return find_first(string, limit, "strnlen", [](char byte) { return byte == '\0'; });
  });
  imports.model("memchr", [](const Byte* start, int byte, size_t size) {
    return find_element(start, static_cast<Byte>(byte), size, "memchr");
  });
  imports.model("rawmemchr", [](const Byte* start, int byte) {
    return find_element(start, static_cast<Byte>(byte), SIZE_MAX, "rawmemchr");
  });
  imports.model("memrchr", find_last);
  imports.model({"strchr", "index"}, find_character);
  imports.model({"strrchr", "rindex"}, find_last_character);
  imports.model("strchrnul",
                [](const char* string, int byte) { return find_or_end(string, byte, "strchrnul"); });
  imports.model("strspn",
                [](const char* string, const char* set) { return span(string, set, true, "strspn"); });
  imports.model("strcspn",
                [](const char* string, const char* set) { return span(string, set, false, "strcspn"); });
  imports.model("strpbrk", [](const char* string, const char* set) {
    const char* found = string + span(string, set, false, "strpbrk");
    return *found == '\0' ? nullptr : found;
  });
  imports.model("strstr", [](const char* haystack, const char* needle) {
    return search<String>(haystack, SIZE_MAX, read_string(needle, "strstr"), "strstr");
  });
  imports.model("strcasestr", [](const char* haystack, const char* needle) {
    return search<StringIgnoringCase>(haystack, SIZE_MAX, read_string(needle, "strcasestr"), "strcasestr");
  });
  imports.model("memmem", [](const char* haystack, size_t size, const char* needle, size_t needle_size) {
    check_read(needle, needle_size, "memmem");
    return search<Memory>(haystack, size, {needle, needle_size}, "memmem");
  });
  imports.model("basename",
                [](const char* path) { return path + (read_string(path, "basename").rfind('/') + 1); });
}

size_t wide_length(const wchar_t* string) {
  return find_first(string, SIZE_MAX, "wcslen", [](wchar_t element) { return element == L'\0'; });
}

void add_wide_imports(Imports& imports) {
  using enum Comparison;
  imports.model("wcslen", wide_length);
  imports.model("wcscpy", [](wchar_t* to, const wchar_t* from) {
    copy(to, from, (wide_length(from) + 1) * sizeof(wchar_t), "wcscpy");
    return to;
  });
  imports.model("wcscmp", [](const wchar_t* left, const wchar_t* right) {
    return compare<String, wchar_t>(left, right, SIZE_MAX, "wcscmp");
  });
  imports.model("wmemcmp", [](const wchar_t* left, const wchar_t* right, size_t count) {
    return compare<Memory, wchar_t>(left, right, count, "wmemcmp");
  });
  imports.model("wmemchr", [](const wchar_t* start, wchar_t wanted, size_t count) {
    return find_element(start, wanted, count, "wmemchr");
  });
  imports.model({"wmemcpy", "wmemmove"}, [](wchar_t* to, const wchar_t* from, size_t count) {
    copy(to, from, count * sizeof(wchar_t), "wmemcpy");
    return to;
  });
  imports.model("wmemset", [](wchar_t* to, wchar_t element, size_t count) {
    check_write(to, count * sizeof(wchar_t), "wmemset");
    std::fill_n(to, count, element);
    return to;
  });
}

}  // namespace

void add_string_imports(Imports& imports) {
  add_writing_imports(imports);
  add_comparing_imports(imports);
  add_searching_imports(imports);
  add_wide_imports(imports);
}

}  // namespace shmcheck::sim::libc
