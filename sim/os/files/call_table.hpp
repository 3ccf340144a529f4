// How the file system's calls are registered, and how they report their results.
#pragma once

#include <initializer_list>
#include <span>
#include <string_view>
#include <type_traits>
#include <unordered_map>
#include <utility>

#include "shmcheck/sim/engine/calls.hpp"
#include "shmcheck/sim/libc/fail_with.hpp"
#include "shmcheck/sim/load/imports.hpp"

namespace shmcheck::sim::files {

/// As inside the kernel: a result, or minus an `errno`.
using Result = long;

/// Serves a call both under its names in the C library and through `syscall`.
class CallTable {
 public:
  using SystemCalls = std::unordered_map<long, long (*)(std::span<const long, 6>)>;

  CallTable(Imports& imports, SystemCalls& system_calls) : imports_(imports), system_calls_(system_calls) {}

  template <auto Function>
  void add(std::initializer_list<std::string_view> names) {
    imports_.model(names, Function);
  }

  template <auto Function>
  void add(std::initializer_list<std::string_view> names, long number) {
    add<Function>(names);
    system_calls_[number] = [](std::span<const long, 6> arguments) { return forward(Function, arguments); };
  }

 private:
  template <class To, class From>
  static To convert(From value) {
    if constexpr (std::is_pointer_v<To> || std::is_pointer_v<From>) {
      return reinterpret_cast<To>(value);
    } else {
      return static_cast<To>(value);
    }
  }

  template <class Returned, class... Parameters>
  static long forward(Returned (*function)(Parameters...), std::span<const long, 6> arguments) {
    return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      return convert<long>(function(convert<Parameters>(arguments[Index])...));
    }
    (std::index_sequence_for<Parameters...>{});
  }

  Imports& imports_;
  SystemCalls& system_calls_;
};

void add_open_calls(CallTable& calls);
void add_name_calls(CallTable& calls);
void add_descriptor_calls(CallTable& calls);
void add_transfer_calls(CallTable& calls);
void add_attribute_calls(CallTable& calls);
void add_mapping_calls(CallTable& calls);
void add_advice_calls(CallTable& calls);
void add_lock_calls(CallTable& calls);
void add_pipe_calls(CallTable& calls);
void add_poll_calls(CallTable& calls);
void add_counter_calls(CallTable& calls);
void add_place_calls(CallTable& calls);
void add_key_calls(CallTable& calls);
void add_segment_calls(CallTable& calls);
void add_semaphore_set_calls(CallTable& calls);

void describe_call(Result result, fmt::string_view format, fmt::format_args arguments);

/// Ends a call as the C library does, and describes its step. `format` spells the arguments.
template <class Returned = int, class... Arguments>
Returned conclude(Result result, fmt::format_string<const Arguments&...> format,
                  const Arguments&... arguments) {
  if (recording()) describe_call(result, format, fmt::make_format_args(arguments...));
  return result >= 0 ? static_cast<Returned>(result) : fail_with(static_cast<int>(-result));
}

/// The same for a call that returns an address, which says nothing to a reader.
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

/// For `begin_call`.
template <class... Numbers>
void begin(std::string_view operation, Visibility visibility, Numbers... operands) {
  begin_call(operation, visibility, {static_cast<std::uint64_t>(operands)...});
}

inline std::uint64_t operand(std::string_view path) { return std::hash<std::string_view>{}(path); }
inline std::uint64_t operand(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

}  // namespace shmcheck::sim::files
