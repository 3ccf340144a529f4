// Threads that run without doing anything that others can see.
//
// A loop that surely has no end becomes a wait at once (arch/hidden_instructions.hpp). Any other is judged
// when the watchdog's limit is reached. As a wait, a loop can still be ended by a signal, a cancellation or
// the end of its process.
#pragma once

#include "shmcheck/sim/run/core/engine.hpp"

namespace shmcheck::sim {

/// The running thread has been silent for the limit, and is stopped at `cpu`.
[[noreturn]] void judge_silence(arch::ShadowedCpu& cpu);

/// Polls the watchdog, whose signal stops a thread only in the program's own code. One that is in a hook or a
/// model is judged once that has returned.
void check_silence();

/// If the running thread is being judged: what is to see its instructions.
inline arch::Trends* trends_of_silence() {
  SilentThread& silent = engine().silent;
  return silent.progress == engine().progress && silent.id == running().id ? &silent.trends : nullptr;
}

/// Called between those instructions. After enough of them the thread goes on as before, or is made to wait.
void judge_silence_so_far(arch::Cpu& cpu);

}  // namespace shmcheck::sim
