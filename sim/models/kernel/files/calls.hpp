// How the file system's calls are registered, and how they report their results.
#pragma once

#include <initializer_list>
#include <string_view>

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/models/kernel/fail_with.hpp"
#include "shmcheck/sim/models/kernel/system_calls.hpp"

namespace shmcheck::sim::files {

/// As inside the kernel: a result, or minus an `errno`.
using Result = long;

void add_open_calls(Imports& imports);
void add_name_calls(Imports& imports);
void add_descriptor_calls(Imports& imports);
void add_transfer_calls(Imports& imports);
void add_attribute_calls(Imports& imports);
void add_mapping_calls(Imports& imports);
void add_advice_calls(Imports& imports);
void add_lock_calls(Imports& imports);
void add_pipe_calls(Imports& imports);
void add_poll_calls(Imports& imports);
void add_counter_calls(Imports& imports);
void add_event_file_calls(Imports& imports);
void add_epoll_calls(Imports& imports);
void add_socket_calls(Imports& imports);
void add_socket_transfer_calls(Imports& imports);
void add_socket_option_calls(Imports& imports);
void add_directory_calls(Imports& imports);
void add_message_queue_calls(Imports& imports);
void add_key_calls(Imports& imports);
void add_segment_calls(Imports& imports);
void add_semaphore_set_calls(Imports& imports);

void describe_call(Result result, fmt::string_view format, fmt::format_args arguments);

/// Returns `result` as the C library does (-1 and `errno`) and describes the step. `format` is for arguments.
template <class Returned = int, class... Arguments>
Returned conclude(Result result, fmt::format_string<const Arguments&...> format,
                  const Arguments&... arguments) {
  if (recording()) describe_call(result, format, fmt::make_format_args(arguments...));
  return result >= 0 ? static_cast<Returned>(result) : fail_with(static_cast<int>(-result));
}

/// As `conclude`, for a call that returns an address. The trace leaves the address out.
template <class... Arguments>
void* conclude_mapping(Result result, fmt::format_string<const Arguments&...> format,
                       const Arguments&... arguments) {
  if (result < 0) return reinterpret_cast<void*>(conclude<long>(result, format, arguments...));
  if (recording()) describe("({})", fmt::vformat(format, fmt::make_format_args(arguments...)));
  return reinterpret_cast<void*>(result);
}

struct FlagName {
  int bits;
  std::string_view name;
};

/// Such as `O_RDWR|O_CREAT`; `none` if no flag is set. Empty unless a trace is being written.
std::string_view spell_flags(int flags, std::initializer_list<FlagName> names, std::string_view none = "0");

/// `begin_call`, with the operands converted to integers.
template <class... Numbers>
void begin(std::string_view operation, Visibility visibility, Numbers... operands) {
  begin_call(operation, visibility, {static_cast<std::uint64_t>(operands)...});
}

inline std::uint64_t operand(std::string_view path) { return std::hash<std::string_view>{}(path); }
inline std::uint64_t operand(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

}  // namespace shmcheck::sim::files
