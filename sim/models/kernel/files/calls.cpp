#include "shmcheck/sim/models/kernel/files/calls.hpp"

#include <cstring>
#include <string>

#include "shmcheck/sim/models/kernel/file_system.hpp"

namespace shmcheck::sim {

void add_file_imports(Imports& imports) {
  using namespace files;
  for (const auto add :
       {add_open_calls,         add_name_calls,    add_descriptor_calls,      add_transfer_calls,
        add_attribute_calls,    add_mapping_calls, add_advice_calls,          add_lock_calls,
        add_pipe_calls,         add_poll_calls,    add_counter_calls,         add_event_file_calls,
        add_epoll_calls,        add_socket_calls,  add_socket_transfer_calls, add_socket_option_calls,
        add_directory_calls,    add_key_calls,     add_segment_calls,         add_semaphore_set_calls,
        add_message_queue_calls})
    add(imports);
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
