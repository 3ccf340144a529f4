// The entry points of the file system's calls, and their wording in a trace.
#include "shmcheck/sim/os/files/call_table.hpp"

#include <cstring>
#include <string>

#include "shmcheck/sim/os/file_system.hpp"

namespace shmcheck::sim {
namespace {

files::CallTable::SystemCalls& system_calls() {
  static files::CallTable::SystemCalls calls;
  return calls;
}

}  // namespace

void add_file_imports(Imports& imports) {
  files::CallTable calls(imports, system_calls());
  files::add_open_calls(calls);
  files::add_name_calls(calls);
  files::add_descriptor_calls(calls);
  files::add_transfer_calls(calls);
  files::add_attribute_calls(calls);
  files::add_mapping_calls(calls);
  files::add_advice_calls(calls);
  files::add_lock_calls(calls);
  files::add_pipe_calls(calls);
  files::add_poll_calls(calls);
  files::add_counter_calls(calls);
  files::add_place_calls(calls);
  files::add_key_calls(calls);
  files::add_segment_calls(calls);
  files::add_semaphore_set_calls(calls);
}

std::optional<long> file_syscall(long number, std::span<const long, 6> arguments) {
  const auto found = system_calls().find(number);
  if (found == system_calls().end()) return std::nullopt;
  return found->second(arguments);
}

namespace files {

void describe_call(Result result, fmt::string_view format, fmt::format_args arguments) {
  if (result >= 0) {
    describe("({}) = {}", fmt::vformat(format, arguments), result);
  } else {
    describe("({}) = -1 {}", fmt::vformat(format, arguments), strerrorname_np(static_cast<int>(-result)));
  }
}

std::string_view spell_flags(int flags, std::initializer_list<FlagName> names, std::string_view none) {
  if (!recording()) return {};
  std::string spelling;
  for (const FlagName& flag : names) {
    if ((flags & flag.bits) != flag.bits) continue;
    spelling += fmt::format("|{}", flag.name);
    flags &= ~flag.bits;
  }
  if (flags != 0) spelling += fmt::format("|{:#x}", flags);
  return spelling.empty() ? none : keep_text(std::string_view(spelling).substr(1));
}

}  // namespace files
}  // namespace shmcheck::sim
