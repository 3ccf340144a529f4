#include "shmcheck/sim/check/worker_limits.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/time.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <csignal>

#include "shmcheck/sim/run/core/engine.hpp"

namespace shmcheck::sim {
namespace {

enum LimitStatus : std::uint8_t { OutOfMemory = 101, SilentTooLong };

constexpr std::uint32_t limit_tick_ms = 20;

WorkerLimits worker_limits;
int memory_file = -1;
std::uint64_t progress_at_tick = 0;
std::uint32_t silent_for_ms = 0;

/// The file starts with three counts of pages: all, the resident ones, and those of them that are shared.
std::uint64_t private_resident_bytes() {
  std::array<char, 128> text{};
  if (pread(memory_file, text.data(), text.size(), 0) <= 0) return 0;
  std::array<std::uint64_t, 3> pages{};
  const char* next = text.begin();
  for (std::uint64_t& count : pages) next = std::from_chars(next, text.cend(), count).ptr + 1;
  return (pages[1] - std::min(pages[1], pages[2])) * page_bytes;
}

void check_limits(int /*signal*/) {
  // It is the simulated program's too.
  const int error = errno;
  if (worker_limits.memory_mib && private_resident_bytes() > *worker_limits.memory_mib * layout::mib)
    _exit(OutOfMemory);
  errno = error;
  const bool is_silent = engine().fibers.is_inside() && progress_at_tick == engine().progress;
  progress_at_tick = engine().progress;
  silent_for_ms = is_silent ? silent_for_ms + limit_tick_ms : 0;
  if (worker_limits.silence_ms && silent_for_ms >= *worker_limits.silence_ms) _exit(SilentTooLong);
}

}  // namespace

void set_worker_limits(const WorkerLimits& limits) { worker_limits = limits; }

void enforce_worker_limits() {
  if (!worker_limits.memory_mib && !worker_limits.silence_ms) return;
  memory_file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  struct sigaction action {};
  action.sa_handler = check_limits;
  // The program's stack must depend on the program alone.
  action.sa_flags = SA_ONSTACK | SA_RESTART;
  sigfillset(&action.sa_mask);
  sigaction(SIGPROF, &action, nullptr);
  // Unlike the watchdog's, this timer counts the kernel's time too, which is most of what fresh memory costs.
  const timeval tick{0, limit_tick_ms * 1000};
  const itimerval timer{tick, tick};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

std::optional<std::string> passed_worker_limit(int status) {
  if (status == OutOfMemory && worker_limits.memory_mib) {
    return fmt::format(
        "a worker needed more than the {} MiB of --memory-mib, as for a loop that allocates without end",
        *worker_limits.memory_mib);
  }
  if (status == SilentTooLong && worker_limits.silence_ms) {
    return fmt::format(
        "a thread ran for all of --time without doing anything that others can see, as in an endless loop; "
        "with --silence-ms {} that is a hang, and its line is named",
        *worker_limits.silence_ms / 2);
  }
  return std::nullopt;
}

}  // namespace shmcheck::sim
