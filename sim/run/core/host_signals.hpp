// Turns the program's faults, and its running for too long without a sign of life, into findings.
#pragma once

#include <sys/time.h>

#include <array>
#include <csignal>
#include <cstddef>
#include <vector>

namespace shmcheck::sim {

/// Holds the process's handlers and its virtual timer for as long as it lives.
class HostSignals {
 public:
  HostSignals();
  ~HostSignals();
  HostSignals(const HostSignals&) = delete;
  HostSignals& operator=(const HostSignals&) = delete;

 private:
  static constexpr std::array handled{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGVTALRM};

  std::vector<std::byte> stack_;
  stack_t old_stack_{};
  std::array<struct sigaction, handled.size()> old_actions_{};
  itimerval old_timer_{};
};

/// The processor time of this process, in steps of the watchdog's.
std::uint32_t processor_ms();

/// For a thread that is in the engine too often for the watchdog to catch it outside.
void end_if_silent_too_long();

}  // namespace shmcheck::sim
