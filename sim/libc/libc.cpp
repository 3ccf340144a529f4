// Puts the parts of the C library together.
#include "shmcheck/sim/libc/libc.hpp"

#include <sys/syscall.h>

#include "shmcheck/sim/engine/clock.hpp"
#include "shmcheck/sim/libc/parts.hpp"

namespace shmcheck::sim {

void add_libc_imports(Imports& imports) {
  libc::add_allocation_imports(imports);
  libc::add_calendar_imports(imports);
  libc::add_clock_imports(imports);
  libc::add_environment_imports(imports);
  libc::add_locale_imports(imports);
  libc::add_message_imports(imports);
  libc::add_number_imports(imports);
  libc::add_option_imports(imports);
  libc::add_print_imports(imports);
  libc::add_pure_imports(imports);
  libc::add_random_imports(imports);
  libc::add_scan_imports(imports);
  libc::add_sorting_imports(imports);
  libc::add_stdio_imports(imports);
  libc::add_stream_imports(imports);
  libc::add_string_imports(imports);
  libc::add_system_imports(imports);
}

char** start_libc(char** argv, std::span<const std::string_view> environment) {
  libc::start_messages(argv[0]);
  libc::start_options();
  libc::start_streams();
  return libc::start_environment(environment);
}

std::optional<long> libc_syscall(long number, std::span<const long, 6> arguments) {
  const auto time = [&](std::size_t index) { return reinterpret_cast<timespec*>(arguments[index]); };
  const auto sleep_result = [](int error) { return error == 0 ? 0 : fail_with(error); };
  const auto clock = static_cast<clockid_t>(arguments[0]);
  switch (number) {
    case SYS_clock_gettime: return libc::get_clock_time(clock, time(1));
    case SYS_clock_nanosleep:
      return sleep_result(libc::sleep_on_clock(clock, static_cast<int>(arguments[1]), time(2), time(3)));
    case SYS_nanosleep: return sleep_result(libc::sleep_on_clock(CLOCK_MONOTONIC, 0, time(0), time(1)));
    case SYS_sched_yield: sleep_ns(0); return 0;
    case SYS_getrandom:
      return libc::get_random(reinterpret_cast<void*>(arguments[0]), arguments[1],
                              static_cast<unsigned>(arguments[2]));
    case SYS_getcpu:
      return libc::get_cpu(reinterpret_cast<unsigned*>(arguments[0]),
                           reinterpret_cast<unsigned*>(arguments[1]));
    default: return std::nullopt;
  }
}

}  // namespace shmcheck::sim
