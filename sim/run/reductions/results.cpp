#include "shmcheck/sim/run/reductions/results.hpp"

#include <cerrno>

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/run/core/reductions.hpp"

namespace shmcheck::sim {
namespace {

/// The analysis of machine code calls the host's C library, whose `errno` the program shares.
template <class Question>
auto ask_about_stop(Question question, arch::AddressUses* address_uses = nullptr) {
  const Thread& self = running();
  const auto is_readable = [](AddressRange bytes) {
    return readable_extent(bytes.begin, bytes.end - bytes.begin).bytes == bytes.end - bytes.begin;
  };
  const int program_errno = errno;
  const auto answer =
      question(arch::Trials::Stop{self.gate.registers, self.stack_top, self.shares_stack, code_of_process(),
                                  self.process->image->liveness(), is_readable, address_uses});
  errno = program_errno;
  return answer;
}

bool is_on_own_stack() { return running().is_on_stack(running().gate.registers.rsp); }

/// A trial does not compare the accesses to a stack that no peer has touched so far.
void trust_stack() {
  if (!running().shares_stack && running().process->is_threaded) engine().trusted_stacks.insert(running().id);
}

std::string_view stopped_callee() {
  return ask_about_stop([](const arch::Trials::Stop& stop) {
    return stop.liveness.stopped_callee(stop.registers, stop.stack_top, running().loops.history().context());
  });
}

}  // namespace

bool is_result_dead() {
  return ask_about_stop([](const arch::Trials::Stop& stop) {
    return !stop.liveness.result_matters(stop.registers, stop.stack_top, running().loops.history().context());
  });
}

std::uint32_t count_alike_results(std::uint64_t first, std::uint64_t step, std::uint64_t mask,
                                  std::uint32_t most) {
  if (!is_on_own_stack()) return 1;
  trust_stack();
  return ask_about_stop([&](const arch::Trials::Stop& stop) {
    return engine().trials.count_alike(stop, first, step, mask, most);
  });
}

bool is_in_atomic_load() {
  const std::string_view callee = stopped_callee();
  return callee.starts_with("__tsan_atomic") && callee.ends_with("_load") &&
         !callee.starts_with("__tsan_atomic128");
}

bool would_fail_turn(const Target& word, Value value) {
  if (!is_on_own_stack() || !is_in_atomic_load()) return false;
  // The turn will not be run, so this is the only check of what it does with addresses.
  arch::AddressUses address_uses(owner_among_alike);
  const bool fails = ask_about_stop(
      [&](const arch::Trials::Stop& stop) {
        return engine().trials.comes_back(stop, static_cast<std::uint64_t>(value), word.address,
                                          running().loops.history().context());
      },
      engine().reductions.checks_addresses ? &address_uses : nullptr);
  if (fails) trust_stack();
  return fails;
}

std::optional<std::uint32_t> errno_reads_if_alike_to_success(int error) {
  if (!is_on_own_stack() || stopped_callee() != "syscall") return std::nullopt;
  trust_stack();
  return ask_about_stop(
      [&](const arch::Trials::Stop& stop) { return engine().trials.errno_reads_if_alike(stop, error); });
}

bool overwrites_next(AddressRange bytes) {
  if (!is_on_own_stack()) return false;
  const std::uint64_t first = byte_identity(layout::pointer(bytes.begin));
  return ask_about_stop([&](arch::Trials::Stop stop) {
    // Another mapping can show the same bytes.
    const auto is_other = [&, is_readable = stop.is_readable](AddressRange read) {
      if (!is_readable(read)) return false;
      const std::uint64_t identity = byte_identity(layout::pointer(read.begin));
      return identity >= first + (bytes.end - bytes.begin) || first >= identity + (read.end - read.begin);
    };
    stop.is_readable = is_other;
    return engine().trials.overwrites(stop, bytes);
  });
}

}  // namespace shmcheck::sim
