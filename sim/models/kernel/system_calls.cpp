#include "shmcheck/sim/models/kernel/system_calls.hpp"

#include <algorithm>
#include <cstdarg>
#include <stdexcept>

#include "shmcheck/sim/api/calls.hpp"

namespace shmcheck::sim {
namespace {

std::unordered_map<long, long (*)(const SystemCallArguments&)>& system_calls() {
  static std::unordered_map<long, long (*)(const SystemCallArguments&)> calls;
  return calls;
}

std::string_view name_of_system_call(long number) {
  static constexpr std::pair<long, std::string_view> numbered[]{
  // NOLINT(modernize-avoid-c-arrays): of any length.
#include "system_call_names.inc"
  };
  const auto* found = std::ranges::find(numbered, number, &std::pair<long, std::string_view>::first);
  return found != std::end(numbered) ? text("the system call {}", found->second)
                                     : text("system call number {}", number);
}

long raw_syscall(long number, ...) {
  SystemCallArguments arguments{};
  std::va_list list;
  va_start(list, number);
  for (long& argument : arguments) argument = va_arg(list, long);
  va_end(list);
  const auto found = system_calls().find(number);
  if (found == system_calls().end()) unsupported(name_of_system_call(number));
  return found->second(arguments);
}

}  // namespace

void add_to_system_calls(long number, long (*serve)(const SystemCallArguments&)) {
  if (!system_calls().emplace(number, serve).second)
    throw std::logic_error(fmt::format("two models of system call {}", number));
}

void add_syscall_import(Imports& imports) { imports.model("syscall", raw_syscall); }

}  // namespace shmcheck::sim
