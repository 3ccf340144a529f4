// How a process starts and how it ends.
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "shmcheck/sim/engine/deferred.hpp"
#include "shmcheck/sim/engine/engine.hpp"
#include "shmcheck/sim/engine/spawn.hpp"
#include "shmcheck/sim/libc/libc.hpp"
#include "shmcheck/sim/memory/heap.hpp"
#include "shmcheck/sim/mpi/monitor.hpp"
#include "shmcheck/sim/os/file_system.hpp"
#include "shmcheck/sim/os/owned_futexes.hpp"
#include "shmcheck/sim/os/pmi.hpp"
#include "shmcheck/sim/os/processes/table.hpp"
#include "shmcheck/sim/sync/sync.hpp"

namespace shmcheck::sim {
namespace {

// A process's `doom` holds the status that it ends with, and these.
constexpr Value status_mask = 0xffff;
constexpr Value doomed = 1 << 16;
constexpr Value by_fault = 1 << 17;
constexpr Value by_other_process = 1 << 18;
/// One of its threads has taken on the work of ending it.
constexpr Value claimed = 1 << 19;

struct Tasks {
  std::pmr::vector<Task*> by_id{arena()};
};
ExecutionLocal<Tasks> tasks;

char* copy_to_heap(std::string_view text) {
  auto* copy = static_cast<char*>(heap_allocate(text.size() + 1));
  std::ranges::copy(text, copy);
  return copy;
}

char** make_argv(const model::Command& command) {
  auto** argv = static_cast<char**>(heap_allocate((command.arguments.size() + 2) * sizeof(char*)));
  argv[0] = copy_to_heap(command.program);
  std::ranges::transform(command.arguments, argv + 1, copy_to_heap);
  return argv;
}

char** make_environment(char** argv) {
  auto& entries = make<std::pmr::vector<std::string_view>>(arena());
  entries.reserve(job().environment.size() + 2);
  entries.push_back(text("PMI_RANK={}", this_rank()));
  entries.push_back(text("PMI_SIZE={}", rank_count(job())));
  entries.insert(entries.end(), job().environment.begin(), job().environment.end());
  return start_libc(argv, entries);
}

void await_threads(ThreadId root) {
  if (root != this_thread()) await_once(task(root).ended);
  // Its list is final, now that it has ended.
  for (const ThreadId thread : engine().thread(root).spawned) await_threads(thread);
}

[[noreturn]] void end_sibling() {
  store(task(this_thread()).ended, 1, Order::Release);
  end_thread();
}

void announce_death(Value doom) {
  Process& process = *running().process;
  const bool is_rank = process.parent == model::none;
  const auto status = static_cast<int>(doom & status_mask);
  close_all_descriptors();
  if (is_rank) leave_job();
  store(task(process.id).life, life_value(Life::Zombie, status), Order::Release);
  if (is_rank && engine().observes_reaping) {
    begin_call("reaped", Visibility::Observes);
    describe("by the launcher");
    store(task(process.id).life, life_value(Life::Reaped, status), Order::Release);
  }
  if (is_rank && (doom & by_fault) != 0 && inject(model::Fault::Restart, "the rank is started again")) {
    spawn_rank_again(start_rank, nullptr);
  }
  process.has_ended = true;
}

/// The first thread to get here decides the status, waits for the others and ends the process.
[[noreturn]] void meet_doom(Value doom) {
  Thread& self = running();
  Process& process = *self.process;
  self.is_dying = true;
  begin_call(WIFEXITED(static_cast<int>(doom & status_mask)) ? "exit" : "killed", Visibility::Observes);
  Value earlier = 0;
  const bool has_siblings = !is_last_thread();
  if (has_siblings || process.is_killable) {
    earlier = update(process.doom, Order::Relaxed, [&](Value old) {
      return (old & claimed) != 0 ? std::nullopt : std::optional((old != 0 ? old : doom) | claimed);
    });
    process.is_doomed = true;
    if (earlier != 0) doom = earlier;
  }
  const auto status = static_cast<int>(doom & status_mask);
  WIFEXITED(status) ? describe("({})", WEXITSTATUS(status))
                    : describe("by SIG{}", sigabbrev_np(WTERMSIG(status)));
  if ((doom & by_other_process) != 0 && !has_default_action(WTERMSIG(status))) {
    unsupported("a signal from another process that is caught, ignored or blocked");
  }
  abandon_thread_locks();
  abandon_robust_list();
  if ((earlier & claimed) != 0) end_sibling();
  if (has_siblings) await_threads(process.id);
  announce_death(doom);
  end_thread();
}

}  // namespace

Task& task(ThreadId id) {
  std::pmr::vector<Task*>& by_id = tasks.get().by_id;
  if (by_id.size() <= id) by_id.resize(std::max(id + 1, engine().thread_bound));
  if (by_id[id] == nullptr) by_id[id] = &make<Task>();
  return *by_id[id];
}

void start_rank(void* /*unused*/) {
  const model::Command& command = command_of_rank(this_rank());
  const Image& image = *running().process->image;
  const Program& program = image.program();
  char** argv = make_argv(command);
  open_standard_descriptors();
  const std::uint64_t environment = layout::address(make_environment(argv));
  const std::uint64_t argc = command.arguments.size() + 1;
  for (std::uint64_t entry = program.constructors.begin; entry < program.constructors.end;
       entry += sizeof(void*)) {
    const void* constructor = *layout::pointer<void*>(image.bias() + entry);
    // No exception needs the pool, and it would be most of what a checkpoint copies.
    if (layout::address(constructor) == image.bias() + program.exception_pool_maker) continue;
    call_program(constructor, argc, layout::address(argv), environment);
  }
  enable_allocation_faults();
  running().gate.on_return = exit_process;
  shmcheck_start_program(argc, layout::address(argv), environment,
                         layout::pointer(image.bias() + program.entry));
}

Cell& end_of_thread(ThreadId thread) { return task(thread).ended; }

void exit_thread() {
  settle();
  abandon_robust_list();
  if (this_thread() != this_process()) end_sibling();
  await_threads(this_thread());
  exit_process(0);
}

void end_process(int status) {
  settle();
  if (status != 0 && running().process->parent == model::none && !fault_fired()) {
    end_with_finding(model::BugKind::ExitStatus,
                     WIFEXITED(status)
                         ? text("rank {} exits with status {}", this_rank(), WEXITSTATUS(status))
                         : text("rank {} ends by SIG{}", this_rank(), sigabbrev_np(WTERMSIG(status))));
  }
  const Process& process = *running().process;
  if (status == 0 && process.parent == model::none && process.has_mpi_memory && !fault_fired())
    mpi::judge_exit();
  meet_doom(doomed | static_cast<Value>(status));
}

void die_by_signal(int signal) { end_process(W_EXITCODE(0, signal)); }

void crash_process() { meet_doom(doomed | by_fault | W_EXITCODE(0, SIGKILL)); }

void stop_doomed_thread() { meet_doom(doomed | W_EXITCODE(0, SIGKILL)); }

void send_fatal_signal(ProcessId id, int signal) {
  Process& process = engine().thread(id).own_process;
  if (!process.is_killable) unsupported("a signal to another rank");
  const Value doom = doomed | by_other_process | static_cast<Value>(W_EXITCODE(0, signal));
  update(process.doom, Order::Relaxed,
         [&](Value old) { return old == 0 ? std::optional(doom) : std::nullopt; });
  process.is_doomed = true;
}

Life observe_life(ProcessId process) { return life_of(load(task(process).life, Order::Acquire)); }

}  // namespace shmcheck::sim
