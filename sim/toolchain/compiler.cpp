#include "shmcheck/sim/toolchain/compiler.hpp"

#include <unistd.h>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include "shmcheck/sim/toolchain/arguments.hpp"
#include "shmcheck/sim/toolchain/clang_driver.hpp"
#include "shmcheck/sim/toolchain/gcc_plugin_cache.hpp"
#include "shmcheck/sim/toolchain/loaded_libraries.hpp"
#include "shmcheck/sim/toolchain/shared_library.hpp"
#include "shmcheck/traces/host/subprocess.hpp"

namespace shmcheck::sim {
namespace {

using Words = std::vector<std::string>;

void append(Words& command, const Words& words) { command.insert(command.end(), words.begin(), words.end()); }

std::string chosen_compiler(const Compilation& compilation) {
  if (!compilation.compiler.empty()) return compilation.compiler;
  const bool is_c = compilation.language == Language::C;
  const char* named = std::getenv(is_c ? "SHMCHECK_CC" : "SHMCHECK_CXX");
  if (named != nullptr && *named != '\0') return named;
  return is_c ? "cc" : "c++";
}

std::string chosen_home(const Compilation& compilation) {
  std::string home = compilation.home;
  if (home.empty()) home = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  if (!std::filesystem::exists(home + "/lib/shmcheck/shmcheck_prelude.h")) {
    throw std::runtime_error("shmcheck's libraries are not in " + home +
                             "/lib: link to the command instead of copying it");
  }
  return home;
}

Words include_flags(const std::string& home) {
  Words flags{"-isystem", home + "/include/shmcheck/impl/include"};
  // The compiler searches /usr/include anyway, and naming it breaks `#include_next` in the C++ library.
  if (home != "/usr") append(flags, {"-isystem", home + "/include"});
  return flags;
}

std::string answer_of(const std::string& compiler, const std::string& option) {
  const host::MemoryFile output;
  host::run_subprocess({compiler, option}, {{output, STDOUT_FILENO}, {output, STDERR_FILENO}}, "LC_ALL=C");
  return output.content();
}

Words clang_flags(const std::string& home, Language language) {
  Words flags{"@" + home + "/lib/shmcheck/Clang.flags"};
  // A local's end is seen only if its function has a frame. The plugin sees to that for GCC. In C++ this
  // would keep most of the standard library from being inlined.
  if (language == Language::C) flags.emplace_back("-fno-inline-functions");
  return flags;
}

Words gcc_flags(const std::string& home, const std::string& compiler, const std::string& description,
                bool has_x86_barriers) {
  if (description.find("gcc version ") == std::string::npos)
    throw std::runtime_error(compiler + " is neither GCC nor Clang, by what it prints under -v");
  Words flags{"@" + home + "/lib/shmcheck/GNU.flags"};
  const std::optional<std::string> plugin = gcc_plugin_for(compiler, description, home + "/lib/shmcheck");
  if (has_x86_barriers && !plugin) {
    throw std::runtime_error(
        "-DSHMCHECK_X86_BARRIERS needs shmcheck's plugin, and so the plugin headers of " + compiler);
  }
  if (plugin) flags.push_back("-fplugin=" + *plugin);
  if (has_x86_barriers) flags.emplace_back("-fplugin-arg-shmcheck_gcc-x86-barriers");
  return flags;
}

/// A shared object that exports nothing, for the simulator's own loader.
Words simulated_link_flags(const std::string& home) {
  return {// Leaves out the start files and the sanitizer's library, so every library is named below.
          "-shared", "-nostdlib", "-Wl,-soname," + std::string(program_mark), "-Wl,--require-defined=main",
          // For a run outside the simulator; see library/start.cc.
          "-Wl,--entry=__shmcheck_start,--require-defined=__shmcheck_start", "-Xlinker",
          "--auxiliary=" + home + "/bin/shmcheck",
          // Normally from the start files. Only its address is used, as a tag for `__cxa_atexit`.
          "-Wl,--defsym=__dso_handle=main",
          "-Wl,-Bsymbolic,-z,now,-z,defs,--eh-frame-hdr,--build-id,--gc-sections", "-Xlinker",
          "--version-script=" + home + "/lib/shmcheck/all-local.map", "-Xlinker",
          "--script=" + home + "/lib/shmcheck/shims/cxx_library.ld",
          // MPI calls pass through library/mpi_layer.cc.
          "-Wl,@" + home + "/lib/shmcheck/mpi_layer.flags",
          // See library/openmp_fork.cc.
          "-Wl,--wrap=__kmpc_fork_call",
          // The C++ library and the unwinder are linked in, so that each rank has their state to itself.
          home + "/lib/shmcheck/libshmcheck_instrumented.a", "-Wl,-Bstatic", "-lstdc++", "-lgcc", "-lgcc_eh",
          "-Wl,-Bdynamic,--as-needed", home + "/lib/shmcheck/libshmcheck_imports.so", "-latomic", "-lm",
          "-lc"};
}

/// The library is never loaded. It has the names, so that a call without a model links.
Words openmp_link_flags(const std::string& compiler, bool is_clang) {
  if (!is_clang) return {"-lgomp"};
  const std::string resources = answer_of(compiler, "-print-resource-dir");
  return {"-L" + resources.substr(0, resources.find('\n')) + "/../..", "-lomp"};
}

Words native_link_flags(const std::string& home) {
  return {home + "/lib/libshmcheck_runtime.a", "-Wl,--as-needed", "-lstdc++", "-latomic", "-lm"};
}

bool makes_library(const Compilation& compilation, const CompilerArguments& arguments) {
  return arguments.has_inputs && arguments.shared && arguments.links && !compilation.native;
}

struct Invocation {
  Words command;
  bool instruments_with_clang = false;
};

Invocation invocation_of(const Compilation& compilation, const CompilerArguments& arguments) {
  const std::string compiler = chosen_compiler(compilation);
  Words command{compiler};
  if (!arguments.has_inputs) {
    append(command, arguments.all);
    return {command};
  }

  const std::string home = chosen_home(compilation);
  const bool is_library = makes_library(compilation, arguments);
  if (compilation.language == Language::Cxx && !arguments.sets_dialect) command.emplace_back("-std=gnu++20");
  // `cc` may be GCC or Clang.
  const std::string description = compilation.native ? "" : answer_of(compiler, "-v");
  const bool is_clang = description.find("clang version") != std::string::npos;
  if (compilation.native) {
    append(command, arguments.all);
  } else {
    // Before the user's own forced includes.
    append(command, {"-include", home + "/lib/shmcheck/shmcheck_prelude.h"});
    append(command, {"-isystem", home + "/lib/shmcheck/shims"});
    append(command, is_library ? joining_arguments(arguments) : arguments.for_simulator);
    append(command, is_clang ? clang_flags(home, compilation.language)
                             : gcc_flags(home, compiler, description, arguments.has_x86_barriers));
  }
  if (is_library && is_clang) command.emplace_back("-fno-sanitize-link-runtime");
  append(command, include_flags(home));
  if (arguments.links && !is_library) {
    // A `-x LANGUAGE` of the user's would apply to our archives too.
    append(command, {"-x", "none"});
    append(command, compilation.native ? native_link_flags(home) : simulated_link_flags(home));
    // Two shared libraries may both define a name, and here they are archives. The first one wins.
    if (!compilation.native && (!compilation.may_be_relinked || may_use_own_library(arguments)))
      command.emplace_back("-Wl,--allow-multiple-definition");
    if (arguments.has_openmp && !compilation.native) append(command, openmp_link_flags(compiler, is_clang));
  }
  return {command, is_clang};
}

}  // namespace

std::vector<std::string> compiler_command(const Compilation& compilation) {
  return invocation_of(compilation, read_compiler_arguments(compilation.arguments)).command;
}

int compile(const Compilation& compilation) {
  const CompilerArguments arguments = read_compiler_arguments(compilation.arguments);
  const Invocation invocation = invocation_of(compilation, arguments);
  const auto run = [&](const Words& command) {
    return invocation.instruments_with_clang ? run_clang(command, arguments.has_x86_barriers)
                                             : host::run_subprocess(command);
  };
  if (makes_library(compilation, arguments)) return make_shared_library(invocation.command, arguments, run);
  const int status = run(invocation.command);
  const bool is_program = status == 0 && arguments.has_inputs && arguments.links && !compilation.native;
  if (!is_program || !compilation.may_be_relinked || !calls_dlopen(arguments.output)) return status;
  CompilerArguments as_library = arguments;
  as_library.shared = true;
  return keep_for_relinking(invocation_of(compilation, as_library).command, arguments, run);
}

}  // namespace shmcheck::sim
