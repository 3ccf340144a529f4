// exec and posix_spawn. Either way the engine gets a new process. After `exec`, it stands in for the old one.
#include <sys/stat.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstring>

#include "shmcheck/sim/api/program.hpp"
#include "shmcheck/sim/models/kernel/file_system.hpp"
#include "shmcheck/sim/models/kernel/processes/table.hpp"
#include "shmcheck/sim/models/kernel/signals.hpp"
#include "shmcheck/sim/models/kernel/timers.hpp"

namespace shmcheck::sim {
namespace {

constexpr std::string_view own_program_path = "/proc/self/exe";
/// What glibc's child exits with if it cannot start the program.
constexpr int not_started_status = 127;

struct NewProgram {
  Launch launch;
  Heritage heritage;
  files::ProcessFiles* files = nullptr;
  /// For `posix_spawn`: 1 + an error number, once the child has started the program or failed to.
  Cell* outcome = nullptr;
};

/// Returns an error number.
int find_program(std::string_view path, const Program*& program) {
  if (path == own_program_path) return program = &this_image().program(), 0;
  if (const int error = check_executable(path)) return error;
  program = load_program(host_path(path));
  if (program == nullptr) unsupported(text("executing {}, which `shmcheck cc` did not build,", path));
  return 0;
}

void start_new_program(void* argument) {
  const NewProgram& given = *static_cast<const NewProgram*>(argument);
  const Launch& launch = given.launch;
  adopt_descriptors(*given.files);
  inherit({~SignalSet{0}, given.heritage.armings});
  const int error = launch.prepare == nullptr ? 0 : launch.prepare(launch.context);
  begin_call("exec", Visibility::Observes);
  describe("(\"{}\"){}", launch.path, error == 0 ? "" : text(" fails with {}", strerrorname_np(error)));
  if (error == 0) close_descriptors_on_exec();
  if (given.outcome != nullptr) store(*given.outcome, 1 + error);
  if (error != 0) end_process(W_EXITCODE(not_started_status, 0));
  set_signal_mask(launch.signal_mask.value_or(given.heritage.signal_mask));
  launch.start(launch.context);
}

int begin_launch(std::string_view operation, const Launch& launch, const Program*& program) {
  begin_call(operation, Visibility::Changes, {std::hash<std::string_view>{}(launch.path)});
  int error = find_program(launch.path, program);
  if (error == 0) error = inject_error({ENOMEM});
  describe("(\"{}\"){}", launch.path, error == 0 ? "" : text(" fails with {}", strerrorname_np(error)));
  return error;
}

}  // namespace

bool is_executable(std::string_view path) { return check_executable(path) == 0; }

int replace_program(const Launch& launch) {
  const Program* program = nullptr;
  if (const int error = begin_launch("execve", launch, program)) return error;
  // The new process has no `Fate` that a sender could know of, so every fatal signal must become pending.
  listen_for(~ignored_by_default);
  end_other_threads_for_exec();
  end_timers(true);
  auto& next = make<NewProgram>(launch, heritage(), &hand_over_descriptors());
  const ProcessId successor = spawn_program(*program, false, start_new_program, &next);
  task(successor).pid = pid_of(this_process());
  task(successor).is_disclosed = task(this_process()).is_disclosed;
  const ProcessTask& own = process_task(this_process());
  ProcessTask& heir = process_task(successor);
  heir.identity = own.identity;
  heir.children.initial = final_value(own.children);
  // Nobody else has this process's own number for a pid.
  heir.life.initial = life_value(Life::Reaped, 0);
  pass_on_actions(successor, true);
  fate_of(this_process()).has_ended = true;
  end_thread();
}

int spawn_process(const Launch& launch, pid_t& pid) {
  const Program* program = nullptr;
  if (const int error = begin_launch("posix_spawn", launch, program)) return error;
  disclose_pid(this_process());
  listen_for(launch.signal_mask.value_or(0) & ~ignored_by_default);
  const PausedThreads paused = pause_other_threads();
  auto& next = make<NewProgram>(launch, heritage(), &copy_descriptors(), &make<Cell>());
  const ProcessId child = spawn_program(*program, true, start_new_program, &next);
  pass_on_actions(child, true, launch.default_signals);
  add_child(child);
  resume_other_threads(paused);
  const int error = static_cast<int>(await_once(*next.outcome)) - 1;
  if (error != 0) reap_quietly(child);
  pid = pid_of(child);
  if (error == 0) describe("(\"{}\") gives {}", launch.path, pid);
  return error;
}

}  // namespace shmcheck::sim
