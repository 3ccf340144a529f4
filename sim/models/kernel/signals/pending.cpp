// Pending signals: one cell for each number, of each process and of each thread. A sender only adds to it.
// The receiver looks at its mask and its action when it takes the signal out.
#include <sys/wait.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <vector>

#include "shmcheck/sim/models/kernel/processes/table.hpp"
#include "shmcheck/sim/models/kernel/signals/state.hpp"

namespace shmcheck::sim {
namespace signals {
namespace {

enum Receiver : std::uint8_t { ForThread, ForProcess };

struct Inboxes {
  std::pmr::map<std::tuple<ThreadId, Receiver, int>, Cell> pending{arena()};
  std::pmr::map<ProcessId, Cell> child_policy{arena()};
  /// What this execution has shown so far. It can only make the search start again.
  std::array<SignalSet, 2> sent{};
  SignalSet listened_for = 0;
};

ExecutionLocal<Inboxes> inboxes;

/// The signals for a thread in the low half, and above them those for its process: Linux's order of taking.
using Candidates = __uint128_t;
constexpr int set_bits = 64;

SignalSet live_for(Receiver receiver) {
  return receiver == ForThread ? interruptions().thread_signals : interruptions().process_signals;
}

Candidates candidates_among(SignalSet wanted) {
  return (wanted & live_for(ForThread)) | Candidates{wanted & live_for(ForProcess)} << set_bits;
}

int first_of(Candidates candidates) {
  const auto low = static_cast<SignalSet>(candidates);
  return low != 0 ? std::countr_zero(low)
                  : set_bits + std::countr_zero(static_cast<SignalSet>(candidates >> set_bits));
}

Pending own_cell(int candidate) {
  const int signal = candidate % set_bits + 1;
  const Receiver receiver = candidate < set_bits ? ForThread : ForProcess;
  const bool is_first = this_thread() == this_process();
  const ThreadId owner = receiver == ForProcess || is_first ? process_identity() : this_thread();
  return {&inboxes.get().pending[{owner, receiver, signal}], signal};
}

std::span<const SignalInfo> infos_in(Value queue) {
  const std::span<const std::byte> bytes = interned(queue);
  return {reinterpret_cast<const SignalInfo*>(bytes.data()), bytes.size() / sizeof(SignalInfo)};
}

void require_cells_where_needed() {
  const Inboxes& seen = inboxes.get();
  const SignalSet for_process = seen.sent[ForProcess] & seen.listened_for & ~live_for(ForProcess);
  const SignalSet for_thread = seen.sent[ForThread] & seen.listened_for & ~live_for(ForThread);
  if ((for_process | for_thread) != 0)
    require_refinements({.interruptions = {.process_signals = for_process, .thread_signals = for_thread}});
}

/// Returns whether the signal can be pending.
bool note_sent(int signal, Receiver receiver) {
  inboxes.get().sent[receiver] |= bit_of_signal(signal);
  require_cells_where_needed();
  return holds(live_for(receiver), signal);
}

// A signal that merges with an earlier one writes the same value, and so still happens before the handler.
void add_pending(ThreadId owner, Receiver receiver, const SignalInfo& info) {
  update(inboxes.get().pending[{owner, receiver, info.signal}], Order::Release, [&](Value old) {
    const std::span<const SignalInfo> earlier = infos_in(old);
    const bool merges = info.signal < __SIGRTMIN
                            ? !earlier.empty()
                            : info.code == SI_TIMER && std::ranges::count(earlier, info) != 0;
    if (merges) return std::optional(old);
    std::pmr::vector<SignalInfo> queue(earlier.begin(), earlier.end(), arena());
    queue.push_back(info);
    return std::optional(intern(std::as_bytes(std::span(queue))));
  });
}

void send(ThreadId owner, Receiver receiver, const SignalInfo& info) {
  if (note_sent(info.signal, receiver)) return add_pending(owner, receiver, info);
  if (holds(ignored_by_default, info.signal)) return;
  if (receiver == ForProcess && !holds(stopping, info.signal) && fate_of(owner).is_killable)
    return send_fatal_signal(owner, info.signal);
  // The receiver has no other way to learn of it.
  listen_for(bit_of_signal(info.signal));
}

}  // namespace

Pending find_pending(SignalSet wanted, Look look) {
  Pending found;
  // Linux looks at all in one step. So those that come first are read again, since they may have been sent
  // first.
  Candidates passed = 0;
  for (Candidates rest = candidates_among(wanted); rest != 0;) {
    const int candidate = first_of(rest);
    const Pending pending = own_cell(candidate);
    if (look == Look::InUserMode ? notices(*pending.cell) : load(*pending.cell) != 0) {
      found = pending;
      look = Look::InKernel;
      rest = std::exchange(passed, 0);
    } else {
      passed |= Candidates{1} << candidate;
      rest &= rest - 1;
    }
  }
  return found;
}

std::optional<SignalInfo> take_pending(Pending pending) {
  const Value queue = update(*pending.cell, Order::Acquire, [](Value old) {
    return old == 0 ? std::nullopt : std::optional(intern(interned(old).subspan(sizeof(SignalInfo))));
  });
  return queue == 0 ? std::nullopt : std::optional(infos_in(queue).front());
}

SignalSet pending_signals(SignalSet wanted) {
  SignalSet found = 0;
  for (Candidates rest = candidates_among(wanted); rest != 0; rest &= rest - 1) {
    const Pending pending = own_cell(first_of(rest));
    if (load(*pending.cell, Order::Acquire) != 0) found |= bit_of_signal(pending.signal);
  }
  return found;
}

void drop_pending(int signal) {
  for (Candidates rest = candidates_among(bit_of_signal(signal)); rest != 0; rest &= rest - 1) {
    update(*own_cell(first_of(rest)).cell, Order::Relaxed,
           [](Value old) { return old == 0 ? std::nullopt : std::optional<Value>(0); });
  }
}

Cell& child_policy(ProcessId process) { return inboxes.get().child_policy[process]; }

}  // namespace signals

using namespace signals;

void listen_for(SignalSet signals) {
  if (signals == 0) return;
  inboxes.get().listened_for |= signals;
  require_cells_where_needed();
}

bool is_anybody_listening() {
  return inboxes.is_made() && (inboxes.get().listened_for & ~live_signals()) != 0;
}

void expect_signal(int signal, bool is_for_thread) {
  note_sent(signal, is_for_thread ? ForThread : ForProcess);
}
void send_to_process(ProcessId process, const SignalInfo& info) { send(process, ForProcess, info); }
void send_to_thread(ThreadId thread, const SignalInfo& info) { send(thread, ForThread, info); }

bool is_any_pending(SignalSet signals) { return pending_signals(signals) != 0; }

std::optional<SignalInfo> accept_signal(SignalSet signals) {
  for (;;) {
    const Pending pending = find_pending(signals);
    if (pending.cell == nullptr) return std::nullopt;
    const std::optional<SignalInfo> info = take_pending(pending);
    if (!info) continue;
    note_status_seen(*info);
    return info;
  }
}

bool must_tell_parent() { return note_sent(SIGCHLD, ForProcess); }

bool tell_parent(int status) {
  const ProcessId parent = parent_identity();
  const auto policy = static_cast<ChildPolicy>(load(child_policy(parent)));
  const SignalInfo info = WIFEXITED(status)
                              ? SignalInfo{SIGCHLD, CLD_EXITED, pid_of(this_process()), WEXITSTATUS(status)}
                              : SignalInfo{SIGCHLD, CLD_KILLED, pid_of(this_process()), WTERMSIG(status)};
  if (policy != ChildPolicy::Ignores) add_pending(parent, ForProcess, info);
  return policy != ChildPolicy::LeavesZombies;
}

}  // namespace shmcheck::sim
