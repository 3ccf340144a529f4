// Turns the program's hardware faults into findings, and has a watchdog for threads that run without events.
#pragma once

#include <sys/time.h>

#include <array>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "shmcheck/sim/arch/cpu.hpp"

namespace shmcheck::sim {

/// Installs the signal handlers and the watchdog's timer, and restores the old ones when destroyed.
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

/// The processor time of this process, rounded down to the watchdog's ticks.
std::uint32_t processor_ms();

bool is_silent_too_long();

/// Lets the processor go on from any instruction of the program. The engine's frames are dropped.
[[noreturn]] void resume_at(const arch::Cpu& cpu);

}  // namespace shmcheck::sim
