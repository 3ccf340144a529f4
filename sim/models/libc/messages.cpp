// Error messages: their texts, and the functions that print them under the program's name.
#include <cstring>

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/heap.hpp"
#include "shmcheck/sim/models/libc/bytes.hpp"
#include "shmcheck/sim/models/libc/libc.hpp"
#include "shmcheck/sim/models/libc/parts.hpp"
#include "shmcheck/sim/models/libc/print.hpp"
#include "shmcheck/sim/models/libc/stream.hpp"

namespace shmcheck::sim::libc {
namespace {

using std::size_t;

ProcessLocal<char*> full_name;
ProcessLocal<char*> short_name;

std::string_view error_text(int error) {
  const char* known = strerrordesc_np(error);
  return known != nullptr ? known : text("Unknown error {}", error);
}

/// Returns `known`, or if that is null an "Unknown ..." text in the program's heap.
const char* describe_number(const char* known, std::string_view kind, int number) {
  if (known != nullptr) return known;
  const std::string_view made = text("Unknown {} {}", kind, number);
  auto* copy = static_cast<char*>(heap_allocate(made.size() + 1));
  made.copy(copy, made.size());
  return copy;
}

const char* describe_error(int error) { return describe_number(strerrordesc_np(error), "error", error); }

const char* describe_error_gnu(int error, char* buffer, size_t room) {
  if (const char* known = strerrordesc_np(error)) return known;
  put_truncated(buffer, room, error_text(error), "strerror_r");
  return buffer;
}

int describe_error_posix(int error, char* buffer, size_t room) {
  const std::string_view description = error_text(error);
  put_truncated(buffer, room, description, "strerror_r");
  if (strerrordesc_np(error) == nullptr) return EINVAL;
  return description.size() < room ? 0 : ERANGE;
}

/// Prints a line of the parts that are not empty, with colons between them.
void complain(std::initializer_list<std::string_view> parts, std::string_view operation) {
  std::pmr::string line(arena());
  for (const std::string_view part : parts) {
    if (!line.empty() && !part.empty()) line += ": ";
    line += part;
  }
  line += '\n';
  Stream::standard_error(operation).write(line);
}

void print_error(const char* prefix) {
  complain({prefix != nullptr ? read_string(prefix, "perror") : "", error_text(use_errno())}, "perror");
}

void complain_as(const char* name, int error, const char* format, va_list arguments,
                 std::string_view operation) {
  Scratch scratch;
  const std::string_view message =
      format != nullptr ? format_checked(scratch, format, arguments, operation).value_or("") : "";
  complain({read_string(name, operation), message, error != 0 ? error_text(error) : ""}, operation);
}

template <bool WithErrno>
int warn(const char* format, va_list arguments) {
  complain_as(short_name.get(), WithErrno ? use_errno() : 0, format, arguments, "warn");
  return 0;
}

template <bool WithErrno>
int warn_and_exit(int status, const char* format, va_list arguments) {
  warn<WithErrno>(format, arguments);
  exit_process(status);
}

int report_error(int status, int error, const char* format, va_list arguments) {
  Stream::standard_output("error").flush();
  complain_as(full_name.get(), error, format, arguments, "error");
  if (status != 0) exit_process(status);
  return 0;
}

/// Messages to syslog go to the process's captured output.
int write_to_log(int /*priority*/, const char* format, va_list arguments) {
  Scratch scratch;
  const std::string_view message = format_checked(scratch, format, arguments, "syslog").value_or("");
  capture_output(text("syslog: {}{}", message, message.ends_with('\n') ? "" : "\n"));
  return 0;
}

}  // namespace

void start_messages(char* program_name) {
  char* slash = std::strrchr(program_name, '/');
  full_name.get() = program_name;
  short_name.get() = slash != nullptr ? slash + 1 : program_name;
}

void add_message_imports(Imports& imports) {
  for (const char* name : {"program_invocation_name", "__progname_full"}) imports.datum(name, full_name);
  for (const char* name : {"program_invocation_short_name", "__progname"}) imports.datum(name, short_name);
  imports.model({"strerror", "strerror_l"}, describe_error);
  imports.model("strerror_r", describe_error_gnu);
  imports.model("__xpg_strerror_r", describe_error_posix);
  imports.model("strsignal",
                [](int signal) { return describe_number(sigdescr_np(signal), "signal", signal); });
  imports.host("strerrorname_np", ::strerrorname_np);
  imports.host("strerrordesc_np", ::strerrordesc_np);
  imports.host("sigabbrev_np", ::sigabbrev_np);
  imports.model("perror", print_error);
  Forms<warn<true>>::add(imports, "warn", "vwarn");
  Forms<warn<false>>::add(imports, "warnx", "vwarnx");
  Forms<warn_and_exit<true>, int>::add(imports, "err", "verr");
  Forms<warn_and_exit<false>, int>::add(imports, "errx", "verrx");
  Forms<write_to_log, int>::add(imports, "syslog", "vsyslog");
  imports.model({"openlog", "closelog"}, [] {});
  // Programs often ask for a backtrace just before they abort. Theirs is empty: the trace says more.
  imports.model({"backtrace", "backtrace_symbols_fd"}, [] {
    assume("backtrace finds no frames.");
    return 0;
  });
  imports.model("backtrace_symbols", [] { return allocate(sizeof(char*), "backtrace_symbols"); });
  imports.model("error", Forms<report_error, int, int>::variadic);
}

}  // namespace shmcheck::sim::libc
