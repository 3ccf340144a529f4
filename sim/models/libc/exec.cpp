// The exec family and posix_spawn, with their search along PATH and the actions on descriptors.
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <cstdarg>
#include <vector>

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/kernel/file_system.hpp"
#include "shmcheck/sim/models/kernel/process.hpp"
#include "shmcheck/sim/models/kernel/signals.hpp"
#include "shmcheck/sim/models/libc/parts.hpp"

namespace shmcheck::sim::libc {
namespace {

using Strings = std::pmr::vector<std::string_view>;

/// The actions are a list in the arena, latest first, since the child has none of the parent's memory.
struct FileAction {
  enum Kind : std::uint8_t { Close, CloseFrom, Duplicate, Open } kind;
  int descriptor;
  int source = 0;
  std::string_view path{};
  int flags = 0;
  mode_t mode = 0;
  const FileAction* earlier = nullptr;
};

/// What a `posix_spawn_file_actions_t` holds.
using FileActions = const FileAction*;

struct SpawnAttributes {
  short flags;
  SignalSet mask;
  SignalSet defaults;
};

static_assert(sizeof(SpawnAttributes) <= sizeof(posix_spawnattr_t));

struct ProgramStart {
  Strings arguments{arena()};
  Strings environment{arena()};
  FileActions actions = nullptr;
};

void copy_strings(char* const* list, Strings& into, std::string_view operation) {
  for (; list != nullptr && read_object(list, operation) != nullptr; ++list)
    into.push_back(keep_text(read_string(*list, operation)));
}

/// Returns an error number.
int run_file_actions(FileActions action) {
  if (action == nullptr) return 0;
  if (const int error = run_file_actions(action->earlier)) return error;
  switch (action->kind) {
    case FileAction::Close: close_descriptor(action->descriptor); return 0;
    case FileAction::CloseFrom: close_descriptors_from(action->descriptor); return 0;
    case FileAction::Duplicate:
      return move_descriptor_for_exec(action->source, action->descriptor) < 0 ? errno : 0;
    case FileAction::Open: break;
  }
  close_descriptor(action->descriptor);
  const char* path = duplicate(action->path, "posix_spawn");
  const int opened = path == nullptr ? -1 : open_file(path, action->flags, action->mode);
  if (opened < 0) return errno;
  if (opened == action->descriptor) return 0;
  return move_descriptor_for_exec(opened, action->descriptor) < 0 || close_descriptor(opened) != 0 ? errno
                                                                                                   : 0;
}

enum class Lookup : std::uint8_t { AsGiven, AlongPath };

std::string_view path_of_program(std::string_view name, Lookup lookup, std::string_view operation) {
  if (lookup == Lookup::AsGiven || name.empty() || name.find('/') != std::string_view::npos)
    return keep_text(name);
  const char* variable = find_variable("PATH", operation);
  std::string_view rest = variable == nullptr ? "/bin:/usr/bin" : read_string(variable, operation);
  for (;;) {
    const std::string_view directory = rest.substr(0, rest.find(':'));
    const std::string_view path = text("{}/{}", directory.empty() ? "." : directory, name);
    if (directory.size() == rest.size() || is_executable(path)) return path;
    rest.remove_prefix(directory.size() + 1);
  }
}

Launch launch_of(ProgramStart& start, const char* name, Lookup lookup, char* const* variables,
                 std::string_view operation) {
  // Linux gives a program without arguments an empty name.
  if (start.arguments.empty()) start.arguments.emplace_back();
  copy_strings(variables, start.environment, operation);
  return {
      .path = path_of_program(read_string(name, operation), lookup, operation),
      .prepare = [](void* context) { return run_file_actions(static_cast<ProgramStart*>(context)->actions); },
      .start =
          [](void* context) {
            const ProgramStart& given = *static_cast<ProgramStart*>(context);
            start_main(given.arguments, given.environment);
          },
      .context = &start};
}

template <Lookup How>
int exec_vector_with(const char* name, char* const* arguments, char* const* variables) {
  auto& start = make<ProgramStart>();
  copy_strings(arguments, start.arguments, "execve");
  return fail_with(replace_program(launch_of(start, name, How, variables, "execve")));
}

template <Lookup How>
int exec_vector(const char* name, char* const* arguments) {
  return exec_vector_with<How>(name, arguments, current_environment("execve"));
}

template <Lookup How, bool HasEnvironment>
int exec_list(const char* name, ...) {
  auto& start = make<ProgramStart>();
  std::va_list list;
  va_start(list, name);
  while (const char* argument = va_arg(list, const char*))
    start.arguments.push_back(keep_text(read_string(argument, "execve")));
  char* const* variables = HasEnvironment ? va_arg(list, char* const*) : current_environment("execve");
  va_end(list);
  return fail_with(replace_program(launch_of(start, name, How, variables, "execve")));
}

template <Lookup How>
int spawn_child(pid_t* pid, const char* name, const FileActions* actions, const SpawnAttributes* attributes,
                char* const* arguments, char* const* variables) {
  auto& start = make<ProgramStart>();
  copy_strings(arguments, start.arguments, "posix_spawn");
  if (actions != nullptr) start.actions = read_object(actions, "posix_spawn");
  Launch launch = launch_of(start, name, How, variables, "posix_spawn");
  const SpawnAttributes given =
      attributes == nullptr ? SpawnAttributes{} : read_object(attributes, "posix_spawn");
  if ((given.flags &
       ~(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_USEVFORK | POSIX_SPAWN_RESETIDS)) != 0)
    unsupported("posix_spawn with a process group, a session or a scheduling policy");
  if ((given.flags & POSIX_SPAWN_SETSIGMASK) != 0) launch.signal_mask = given.mask;
  if ((given.flags & POSIX_SPAWN_SETSIGDEF) != 0) launch.default_signals = given.defaults;
  pid_t child = 0;
  const int error = spawn_process(launch, child);
  if (error == 0 && pid != nullptr) write_object(pid, child, "posix_spawn");
  return error;
}

/// No shell is simulated, so the command must be a program's name and plain words.
int run_command(const char* command) {
  constexpr int not_found_status = 127;
  if (command == nullptr) return 1;
  const std::string_view line = keep_text(read_string(command, "system"));
  auto& start = make<ProgramStart>();
  for (std::size_t begin = 0, end = 0; (begin = line.find_first_not_of(' ', end)) != std::string_view::npos;)
    start.arguments.push_back(line.substr(begin, (end = line.find(' ', begin)) - begin));
  if (start.arguments.empty()) return 0;
  if (line.find_first_of("\t\n\"#$&'()*;<>?[\\`|~") != std::string_view::npos ||
      start.arguments.front().find('=') != std::string_view::npos)
    unsupported("system with a command that needs a shell");
  const char* name = duplicate(start.arguments.front(), "system");
  if (name == nullptr) return -1;
  const Launch launch = launch_of(start, name, Lookup::AlongPath, current_environment("system"), "system");
  if (!is_executable(launch.path))
    unsupported(text("system with the command {}, which is no program,", name));
  assume("`system` starts its program without a shell, and changes no signal's action or mask.");
  pid_t child = 0;
  return spawn_process(launch, child) == 0 ? await_status(child) : W_EXITCODE(not_found_status, 0);
}

int add_file_action(FileActions* actions, FileAction action) {
  if (action.descriptor < 0 || action.source < 0) return EBADF;
  action.earlier = read_object(actions, "posix_spawn_file_actions");
  write_object<FileActions>(actions, &make<FileAction>(action), "posix_spawn_file_actions");
  return 0;
}

template <class Object>
int clear_spawn_object(Object* object) {
  write_object(object, Object{}, "posix_spawn");
  return 0;
}

template <SignalSet SpawnAttributes::*Field>
int set_spawn_signals(SpawnAttributes* attributes, const sigset_t* set) {
  write_object(&(attributes->*Field), read_signal_set(set, "posix_spawnattr"), "posix_spawnattr");
  return 0;
}

}  // namespace

void add_exec_imports(Imports& imports) {
  imports.model("execve", exec_vector_with<Lookup::AsGiven>);
  imports.model("execvpe", exec_vector_with<Lookup::AlongPath>);
  imports.model("execv", exec_vector<Lookup::AsGiven>);
  imports.model("execvp", exec_vector<Lookup::AlongPath>);
  imports.model("execl", exec_list<Lookup::AsGiven, false>);
  imports.model("execlp", exec_list<Lookup::AlongPath, false>);
  imports.model("execle", exec_list<Lookup::AsGiven, true>);
  imports.model("posix_spawn", spawn_child<Lookup::AsGiven>);
  imports.model("system", run_command);
  imports.model("posix_spawnp", spawn_child<Lookup::AlongPath>);

  imports.model({"posix_spawn_file_actions_init", "posix_spawn_file_actions_destroy"},
                clear_spawn_object<FileActions>);
  imports.model("posix_spawn_file_actions_addclose", [](FileActions* actions, int descriptor) {
    return add_file_action(actions, {FileAction::Close, descriptor});
  });
  imports.model("posix_spawn_file_actions_addclosefrom_np", [](FileActions* actions, int lowest) {
    return add_file_action(actions, {FileAction::CloseFrom, lowest});
  });
  imports.model("posix_spawn_file_actions_adddup2", [](FileActions* actions, int from, int to) {
    return add_file_action(actions, {FileAction::Duplicate, to, from});
  });
  imports.model("posix_spawn_file_actions_addopen",
                [](FileActions* actions, int descriptor, const char* path, int flags, mode_t mode) {
                  return add_file_action(actions, {FileAction::Open, descriptor, 0,
                                                   keep_text(read_string(path, "posix_spawn")), flags, mode});
                });

  imports.model({"posix_spawnattr_init", "posix_spawnattr_destroy"}, clear_spawn_object<SpawnAttributes>);
  imports.model("posix_spawnattr_setflags", [](SpawnAttributes* attributes, short flags) {
    write_object(&attributes->flags, flags, "posix_spawnattr");
    return 0;
  });
  imports.model("posix_spawnattr_setsigmask", set_spawn_signals<&SpawnAttributes::mask>);
  imports.model("posix_spawnattr_setsigdefault", set_spawn_signals<&SpawnAttributes::defaults>);
}

}  // namespace shmcheck::sim::libc
