// Regular expressions, by the host's functions. A `regex_t` holds only the pattern: the host's compiled form
// is in its own heap, which no checkpoint restores.
#include <regex.h>

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/libc/bytes.hpp"
#include "shmcheck/sim/models/libc/parts.hpp"

namespace shmcheck::sim::libc {
namespace {

struct KeptPattern {
  const char* text;
  int flags;
};

int compile_pattern(regex_t* result, const char* pattern, int flags) {
  auto& kept = make<KeptPattern>(keep_text(read_string(pattern, "regcomp")).data(), flags);
  regex_t compiled;
  if (const int error = regcomp(&compiled, kept.text, flags)) return error;
  regex_t handle{};
  handle.re_nsub = compiled.re_nsub;
  handle.fastmap = reinterpret_cast<char*>(&kept);
  regfree(&compiled);
  write_object(result, handle, "regcomp");
  return 0;
}

int match_pattern(const regex_t* handle, const char* string, std::size_t count, regmatch_t* matches,
                  int flags) {
  if ((flags & REG_STARTEND) != 0) unsupported("regexec with REG_STARTEND");
  const auto& kept = *reinterpret_cast<const KeptPattern*>(read_object(&handle->fastmap, "regexec"));
  const char* const subject = keep_text(read_string(string, "regexec")).data();
  if ((kept.flags & REG_NOSUB) == 0) check_write(matches, count * sizeof *matches, "regexec");
  regex_t compiled;
  regcomp(&compiled, kept.text, kept.flags);
  const int result = regexec(&compiled, subject, count, matches, flags);
  regfree(&compiled);
  return result;
}

std::size_t describe_pattern_error(int error, const regex_t* /*handle*/, char* buffer, std::size_t room) {
  check_write(buffer, std::min(room, regerror(error, nullptr, nullptr, 0)), "regerror");
  return regerror(error, nullptr, buffer, room);
}

}  // namespace

void add_pattern_imports(Imports& imports) {
  imports.model("regcomp", compile_pattern);
  imports.model("regexec", match_pattern);
  imports.model("regerror", describe_pattern_error);
  imports.model("regfree", [](regex_t* handle) { write_object(handle, regex_t{}, "regfree"); });
}

}  // namespace shmcheck::sim::libc
