#include "shmcheck/sim/space/host_limits.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <new>
#include <optional>

namespace shmcheck::sim {
namespace {

/// As the shell's `ulimit` takes it.
struct ShellLimit {
  char option;
  rlim_t value;
};

// setrlimit(2) has the errors. The simulator has a file for each of the program's files and segments.
std::optional<ShellLimit> limit_behind(int error) {
  struct Resource {
    int error;
    decltype(RLIMIT_AS) name;
    char option;
    rlim_t unit;
  };
  for (const Resource& resource :
       {Resource{ENOMEM, RLIMIT_AS, 'v', 1024}, Resource{ENOMEM, RLIMIT_DATA, 'd', 1024},
        Resource{EFBIG, RLIMIT_FSIZE, 'f', 1024}, Resource{EMFILE, RLIMIT_NOFILE, 'n', 1}}) {
    rlimit limit{};
    if (resource.error == error && getrlimit(resource.name, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
      return ShellLimit{resource.option, limit.rlim_cur / resource.unit};
  }
  return std::nullopt;
}

std::function<void(std::string_view)> report_lack = [](std::string_view message) {
  fmt::print(stderr, "shmcheck: {}\n", message);
};

}  // namespace

void exit_for_lack_of_memory(int error) {
  // It is on the stack, as the heap may be full.
  fmt::memory_buffer message;
  if (const std::optional<ShellLimit> limit = limit_behind(error)) {
    fmt::format_to(fmt::appender(message), "`ulimit -{} {}` is too low for this check", limit->option,
                   limit->value);
  } else {
    fmt::format_to(fmt::appender(message), "the host refuses the simulator memory: {}", std::strerror(error));
  }
  report_lack({message.data(), message.size()});
  _exit(2);
}

bool is_limit_set_for(int error) { return limit_behind(error).has_value(); }

void meet_host_limits() {
  std::set_new_handler([] { exit_for_lack_of_memory(ENOMEM); });
  std::signal(SIGXFSZ, SIG_IGN);
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  setrlimit(RLIMIT_NOFILE, &descriptors);
}

void report_lack_of_memory_to(std::function<void(std::string_view)> report) {
  report_lack = std::move(report);
}

}  // namespace shmcheck::sim
