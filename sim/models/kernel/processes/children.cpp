// A process's list of children, and waiting for them.
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "shmcheck/sim/api/interruptions.hpp"
#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/kernel/fail_with.hpp"
#include "shmcheck/sim/models/kernel/processes/table.hpp"

namespace shmcheck::sim {
namespace {

using Children = std::pmr::vector<ProcessId>;

/// The list needs events only once a thread other than the first uses it.
bool are_children_shared() {
  if (this_thread() != this_process() && !interruptions().pauses_threads)
    require_refinements({.interruptions = {.pauses_threads = true}});
  return can_be_paused();
}

std::span<const ProcessId> children_in(Value list) {
  const std::span<const std::byte> bytes = interned(list);
  return {reinterpret_cast<const ProcessId*>(bytes.data()), bytes.size() / sizeof(ProcessId)};
}

void change_children(FunctionRef<void(Children&)> edit) {
  const auto edited = [&](Value old) {
    Children children(children_in(old).begin(), children_in(old).end(), arena());
    edit(children);
    return intern(std::as_bytes(std::span(children)));
  };
  Cell& list = process_task(this_process()).children;
  if (are_children_shared()) {
    update(list, Order::Relaxed, [&](Value old) { return std::optional(edited(old)); });
  } else {
    list.initial = edited(list.initial);
  }
}

struct ChildEnd {
  /// `model::none` if no child has ended.
  ProcessId child = model::none;
  int status = 0;
  int error = 0;
};

/// Waits for the child with this pid, or for any if it is not positive.
ChildEnd await_child(pid_t pid, int options, const Patience& patience) {
  const bool reaps = (options & WNOWAIT) == 0;
  const auto reap = [&](Value old) {
    return reaps && life_of(old) == Life::Zombie ? std::optional(life_value(Life::Reaped, status_of(old)))
                                                 : std::nullopt;
  };
  ChildEnd end;
  const auto attempt = [&] {
    Cell& list = process_task(this_process()).children;
    bool has_any = false;
    for (const ProcessId child : children_in(are_children_shared() ? load(list) : list.initial)) {
      if (pid > 0 && pid_of(child) != pid) continue;
      Cell& cell = process_task(child).life;
      const Value life = whole_life(reaps ? update(cell, Order::Acquire, reap) : load(cell, Order::Acquire));
      // A child that leaves no zombie has still ended before a wait that finds it gone.
      if (life_of(life) == Life::Reaped) load(cell, Order::Acquire);
      has_any |= life_of(life) != Life::Reaped;
      if (life_of(life) != Life::Zombie) continue;
      end = {child, status_of(life)};
      return true;
    }
    end.error = has_any ? 0 : ECHILD;
    return !has_any || (options & WNOHANG) != 0;
  };
  if (await(attempt, patience) == WaitEnd::Interrupted) return {.error = EINTR};
  if (end.child == model::none || !reaps) return end;
  change_children([&](Children& children) { std::erase(children, end.child); });
  process_task(this_process()).has_reaped = true;
  return end;
}

ChildEnd wait_call(std::string_view operation, pid_t pid, int options) {
  begin_call(operation, Visibility::Changes,
             {static_cast<std::uint64_t>(pid), static_cast<std::uint64_t>(options)});
  // Children are never stopped, and never leave the process group.
  if ((options & ~(WNOHANG | WUNTRACED | WCONTINUED | WNOWAIT)) != 0 || pid < -1)
    unsupported(text("this form of {}", operation));
  const ChildEnd end = await_child(pid, options, {.interruptible = true});
  if (end.error != 0) {
    describe("() = -1 {}", strerrorname_np(end.error));
  } else {
    describe("({}) = {}", pid, end.child == model::none ? 0 : pid_of(end.child));
  }
  return end;
}

pid_t model_waitpid(pid_t pid, int* status, int options) {
  if ((options & WNOWAIT) != 0) return fail_with(EINVAL);
  const ChildEnd end = wait_call("waitpid", pid, options);
  if (end.child == model::none) return end.error == 0 ? 0 : fail_with(end.error);
  if (status != nullptr) {
    note_end_noticed(end.child);
    write_object(status, end.status, "waitpid");
  }
  return pid_of(end.child);
}

pid_t model_wait(int* status) { return model_waitpid(-1, status, 0); }

pid_t model_wait4(pid_t pid, int* status, int options, rusage* usage) {
  if (usage != nullptr) unsupported("the resource usage of a child");
  return model_waitpid(pid, status, options);
}

int model_waitid(idtype_t type, id_t id, siginfo_t* info, int options) {
  if ((type != P_ALL && type != P_PID) || (options & WEXITED) == 0) unsupported("this form of waitid");
  const ChildEnd end = wait_call("waitid", type == P_ALL ? -1 : static_cast<pid_t>(id), options & ~WEXITED);
  if (end.error != 0) return fail_with(end.error);
  if (info == nullptr) return 0;
  siginfo_t details{};
  if (end.child != model::none) {
    note_end_noticed(end.child);
    details = {.si_signo = SIGCHLD, .si_code = WIFEXITED(end.status) ? CLD_EXITED : CLD_KILLED};
    details.si_pid = pid_of(end.child);
    details.si_uid = owner_id;
    details.si_status = WIFEXITED(end.status) ? WEXITSTATUS(end.status) : WTERMSIG(end.status);
  }
  write_object(info, details, "waitid");
  return 0;
}

}  // namespace

std::size_t own_children() {
  return are_children_shared() ? 0 : children_in(process_task(this_process()).children.initial).size();
}

void add_child(ProcessId child) {
  if (process_task(this_process()).has_reaped)
    assume("A forked child never gets the pid of one that has been reaped.");
  change_children([&](Children& children) { children.push_back(child); });
}

void reap_quietly(ProcessId child) {
  await_child(pid_of(child), 0, {.on_signal = OnSignal::Ignores});
  note_end_noticed(child);
}

int await_status(pid_t child) {
  ChildEnd end = wait_call("waitpid", child, 0);
  while (end.error == EINTR) end = wait_call("waitpid", child, 0);
  if (end.child == model::none) return fail_with(end.error);
  note_end_noticed(end.child);
  return end.status;
}

void add_wait_imports(Imports& imports) {
  imports.model("waitpid", model_waitpid);
  imports.model("wait", model_wait);
  imports.model("wait4", model_wait4);
  imports.model("waitid", model_waitid);
}

}  // namespace shmcheck::sim
