// The host's signal handlers: the program's faults, trapped inline assembly, and the watchdog's timer.
#include "shmcheck/sim/run/core/host_signals.hpp"

#include <ucontext.h>

#include "shmcheck/sim/api/program.hpp"
#include "shmcheck/sim/arch/signal_context.hpp"
#include "shmcheck/sim/run/core/engine.hpp"
#include "shmcheck/sim/run/core/pending_access.hpp"
#include "shmcheck/sim/run/core/silence.hpp"
#include "shmcheck/sim/run/recording/findings.hpp"

namespace shmcheck::sim {
namespace {

using model::BugKind;

constexpr std::uint32_t tick_ms = 20;
constexpr int trap_bytes = 2;
/// The watchdog's clock runs this much slower in a followed run, as the program does.
constexpr std::uint32_t followed_slowness = 32;

struct Caught {
  int signal = 0;
  std::uint64_t address = 0;
  const HiddenInstruction* instruction = nullptr;
};

Caught caught;
volatile std::uint64_t progress_seen = 0;
volatile std::uint32_t silent_ms = 0;
volatile std::uint32_t ticked_ms = 0;
std::uint32_t followed_ticks = 0;

/// The registers of a silent thread that the watchdog has just stopped, and those for `resume_at`.
arch::Cpu silenced;
const arch::Cpu* volatile resumed = nullptr;

[[noreturn]] void judge_silenced() {
  arch::ShadowedCpu cpu;
  static_cast<arch::Cpu&>(cpu) = silenced;
  judge_silence(cpu);
}

/// Runs on the thread's engine stack, once the handler has returned.
[[noreturn]] void report_caught() {
  pending_access.work = 0;
  const Thread& self = running();
  if (caught.instruction != nullptr)
    unsupported(text("the instruction `{}` in inline assembly", caught.instruction->text));
  const std::string_view import = self.process->image->trapped_import(caught.address);
  if (!import.empty()) unsupported(import);
  engine().models.end_if_death_is_tested(caught.signal);
  if (caught.signal == SIGFPE)
    end_with_finding(BugKind::BadAccess, "SIGFPE: an integer division by zero, or one that overflows");
  if (caught.signal == SIGILL || caught.signal == SIGTRAP) {
    end_with_finding(BugKind::Assertion,
                     text("SIG{}: the program reached a trap", sigabbrev_np(caught.signal)));
  }
  if (self.stack_top - caught.address - layout::stack.bytes / 2 < layout::stack.bytes * 64) {
    end_with_finding(BugKind::BadAccess,
                     text("stack overflow: a thread has {} MiB", layout::stack.bytes / layout::mib));
  }
  end_with_bad_access(caught.address, 1,
                      text("SIG{} at address {:#x}", sigabbrev_np(caught.signal), caught.address));
}

std::optional<Order> fence_order(const HiddenInstruction& instruction) {
  if (instruction.is_fence) return Order::SeqCst;
  if (instruction.text == "sfence") return Order::Release;
  if (instruction.text == "lfence") return Order::Acquire;
  return std::nullopt;
}

model::Registers registers_in(const greg_t* saved) {
  const auto value = [&](int name) { return static_cast<std::uint64_t>(saved[name]); };
  return {value(REG_RBX), value(REG_RBP), value(REG_R12), value(REG_R13),
          value(REG_R14), value(REG_R15), value(REG_RSP), value(REG_RIP) + 1};
}

void save_registers(Thread& thread, const model::Registers& stopped) {
  model::Registers& registers = thread.gate.registers = stopped;
  const Image& image = *thread.process->image;
  if (image.program().code.contains(registers.rip - 1 - image.bias())) return;
  // A call to nowhere, or a host function: the program's frame is the nearest return address.
  for (std::uint64_t slot = layout::round_up(registers.rsp, 8); thread.is_on_stack(slot); slot += 8) {
    const std::uint64_t word = *layout::pointer<std::uint64_t>(slot);
    if (!image.program().code.contains(word - image.bias())) continue;
    registers.rip = word;
    registers.rsp = slot + 8;
    return;
  }
}

bool tick_means_hang(std::uint64_t rip) {
  silent_ms = progress_seen == engine().progress ? silent_ms + tick_ms : 0;
  progress_seen = engine().progress;
  return is_silent_too_long() && layout::is_in_a_slot(rip);
}

/// The loop never goes on, so its red zone can take the return address.
void call_in_place_of_loop(greg_t* saved, arch::Cpu* followed) {
  auto& rsp =
      followed != nullptr ? followed->gprs[arch::Rsp] : reinterpret_cast<std::uint64_t&>(saved[REG_RSP]);
  auto& rip = followed != nullptr ? followed->rip : reinterpret_cast<std::uint64_t&>(saved[REG_RIP]);
  *layout::pointer<std::uint64_t>(rsp -= sizeof rip) =
      std::exchange(rip, address_of_import(endless_loop_model)) + 1;
  if (followed == nullptr) return;
  // The follower has moved only the trap, and goes past that by itself.
  rip -= trap_bytes;
  saved[REG_RIP] += trap_bytes;
}

void handle(int signal, siginfo_t* info, void* context) {
  auto& stopped = *static_cast<ucontext_t*>(context);
  if (signal == SIGILL && resumed != nullptr)
    return arch::store_in(stopped, *std::exchange(resumed, nullptr));
  greg_t* saved = stopped.uc_mcontext.gregs;
  arch::Cpu* followed = engine().unset.cpu;
  const auto rip = followed != nullptr ? followed->rip : static_cast<std::uint64_t>(saved[REG_RIP]);
  // The next new event then takes the slow path, which ends the run.
  if (signal == SIGVTALRM && engine().is_overdue()) engine().event_bound = 0;
  if (signal == SIGVTALRM && engine().unset.is_following && !engine().unset.is_paused &&
      ++followed_ticks % followed_slowness != 0)
    return;
  if (signal == SIGVTALRM) ticked_ms = ticked_ms + tick_ms;
  if (signal == SIGTRAP && engine().trap_at_failure) return;
  if (!engine().fibers.is_inside() || running().gate.engine_rsp == 0) {
    // The simulator itself faulted: the instruction runs again without a handler, and ends the process.
    if (signal != SIGVTALRM) std::signal(signal, SIG_DFL);
    return;
  }
  if (signal == SIGVTALRM && (!tick_means_hang(rip) || followed != nullptr)) return;

  Thread& self = running();
  const auto go_on_in_engine = [&](void (&function)()) {
    saved[REG_RSP] = static_cast<greg_t>(self.gate.engine_rsp - 8);
    saved[REG_RIP] = reinterpret_cast<greg_t>(function);
  };
  if (signal == SIGVTALRM) {
    arch::load_from(stopped, silenced);
    return go_on_in_engine(judge_silenced);
  }
  const Image& image = *self.process->image;
  caught = {signal, layout::address(info->si_addr),
            signal == SIGILL ? image.program().hidden_at(rip - image.bias()) : nullptr};
  if (caught.instruction != nullptr) {
    if (caught.instruction->closes_endless_loop) return call_in_place_of_loop(saved, followed);
    if (const std::optional<Order> order = fence_order(*caught.instruction)) {
      defer_fence(*order);
      // The follower has moved only the trap, and goes past that by itself.
      if (followed != nullptr) followed->rip += caught.instruction->length - trap_bytes;
      saved[REG_RIP] += followed != nullptr ? trap_bytes : caught.instruction->length;
      return;
    }
  }
  if (followed != nullptr) {
    save_registers(self, registers_of(*followed, followed->gprs[arch::Rsp], rip + 1));
    engine().unset.cpu = nullptr;
  } else if (layout::is_in_a_slot(saved[REG_RSP])) {
    save_registers(self, registers_in(saved));
  }
  go_on_in_engine(report_caught);
}

}  // namespace

HostSignals::HostSignals() : stack_(256 * layout::kib) {
  const stack_t stack{stack_.data(), 0, stack_.size()};
  sigaltstack(&stack, &old_stack_);
  struct sigaction action {};
  action.sa_sigaction = handle;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
  sigaddset(&action.sa_mask, SIGVTALRM);
  for (std::size_t index = 0; index < handled.size(); ++index)
    sigaction(handled[index], &action, &old_actions_[index]);
  // The timer counts processor time, so that a busy machine causes no false hangs.
  const timeval tick{0, tick_ms * 1000};
  const itimerval timer{tick, tick};
  setitimer(ITIMER_VIRTUAL, &timer, &old_timer_);
}

HostSignals::~HostSignals() {
  setitimer(ITIMER_VIRTUAL, &old_timer_, nullptr);
  for (std::size_t index = 0; index < handled.size(); ++index)
    sigaction(handled[index], &old_actions_[index], nullptr);
  sigaltstack(&old_stack_, nullptr);
}

std::uint32_t processor_ms() { return ticked_ms; }

bool is_silent_too_long() {
  const Engine& state = engine();
  // A stress test may take long to set its data up, and for a build's test silence gives no verdict anyway.
  const std::uint32_t patience = state.is_long && state.job.is_in_build ? 12 : 1;
  return progress_seen == state.progress && silent_ms / patience >= state.job.limits.silence_ms &&
         !state.trap_at_failure && trends_of_silence() == nullptr;
}

// Only the return from a signal's handler loads every register.
void resume_at(const arch::Cpu& cpu) {
  resumed = &cpu;
  asm volatile("ud2" ::: "memory");
  __builtin_unreachable();
}

}  // namespace shmcheck::sim
