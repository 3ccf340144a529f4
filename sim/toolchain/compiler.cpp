#include "shmcheck/sim/toolchain/compiler.hpp"

#include <unistd.h>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>

#include "shmcheck/sim/toolchain/arguments.hpp"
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

bool fits_plugin(const std::string& home, const std::string& version) {
  std::string wanted;
  std::getline(std::ifstream(home + "/lib/shmcheck/shmcheck_gcc.version"), wanted);
  return !wanted.empty() && version.substr(0, version.find('\n')).ends_with(wanted);
}

Words include_flags(const std::string& home) {
  Words flags{"-isystem", home + "/include/shmcheck/impl/include"};
  // The compiler searches /usr/include anyway, and naming it breaks `#include_next` in the C++ library.
  if (home != "/usr") append(flags, {"-isystem", home + "/include"});
  return flags;
}

Words instrumentation_flags(const std::string& home, const std::string& compiler, Language language,
                            bool has_x86_barriers) {
  // Ask the compiler what it is: `cc` may be GCC or Clang.
  const host::MemoryFile output;
  host::run_subprocess({compiler, "--version"}, {{output, STDOUT_FILENO}});
  const std::string version = output.content();
  const bool is_clang = version.find("clang version") != std::string::npos;
  const bool has_plugin = !is_clang && fits_plugin(home, version);
  if (has_x86_barriers && !has_plugin)
    throw std::runtime_error("-DSHMCHECK_X86_BARRIERS needs the GCC that built shmcheck, which " + compiler +
                             " is not");
  Words flags{"@" + home + "/lib/shmcheck/" + (is_clang ? "Clang" : "GNU") + ".flags"};
  // A local's end is seen only if its function has a frame. The plugin sees to that for GCC. In C++ this
  // would keep most of the standard library from being inlined.
  if (is_clang && language == Language::C) flags.emplace_back("-fno-inline-functions");
  if (has_plugin) flags.push_back("-fplugin=" + home + "/lib/shmcheck/shmcheck_gcc.so");
  if (has_x86_barriers) flags.emplace_back("-fplugin-arg-shmcheck_gcc-x86-barriers");
  return flags;
}

/// A shared object that exports nothing and starts at `main`, for the simulator's own loader.
Words simulated_link_flags(const std::string& home) {
  return {// Leaves out the start files and the sanitizer's library, so every library is named below.
          "-shared", "-nostdlib", "-Wl,-soname," + std::string(program_mark),
          "-Wl,--entry=main,--require-defined=main",
          // Normally from the start files. Only its address is used, as a tag for `__cxa_atexit`.
          "-Wl,--defsym=__dso_handle=main",
          "-Wl,-Bsymbolic,-z,now,-z,defs,--eh-frame-hdr,--build-id,--gc-sections", "-Xlinker",
          "--version-script=" + home + "/lib/shmcheck/all-local.map", "-Xlinker",
          "--script=" + home + "/lib/shmcheck/shims/cxx_library.ld",
          // MPI calls pass through library/mpi_layer.cc.
          "-Wl,@" + home + "/lib/shmcheck/mpi_layer.flags",
          // The C++ library and the unwinder are linked in, so that each rank has their state to itself.
          home + "/lib/shmcheck/libshmcheck_instrumented.a", "-Wl,-Bstatic", "-lstdc++", "-lgcc", "-lgcc_eh",
          "-Wl,-Bdynamic,--as-needed", home + "/lib/shmcheck/libshmcheck_imports.so", "-latomic", "-lm",
          "-lc"};
}

Words native_link_flags(const std::string& home) {
  return {home + "/lib/libshmcheck_runtime.a", "-Wl,--as-needed", "-lstdc++", "-latomic", "-lm"};
}

bool makes_library(const Compilation& compilation, const CompilerArguments& arguments) {
  return arguments.has_inputs && arguments.shared && arguments.links && !compilation.native;
}

}  // namespace

std::vector<std::string> compiler_command(const Compilation& compilation) {
  const std::string compiler = chosen_compiler(compilation);
  const CompilerArguments arguments = read_compiler_arguments(compilation.arguments);
  Words command{compiler};
  if (!arguments.has_inputs) {
    append(command, arguments.all);
    return command;
  }

  const std::string home = chosen_home(compilation);
  const bool is_library = makes_library(compilation, arguments);
  if (compilation.language == Language::Cxx && !arguments.sets_dialect) command.emplace_back("-std=gnu++20");
  if (compilation.native) {
    append(command, arguments.all);
  } else {
    // Before the user's own forced includes.
    append(command, {"-include", home + "/lib/shmcheck/shmcheck_prelude.h"});
    append(command, {"-isystem", home + "/lib/shmcheck/shims"});
    append(command, is_library ? joining_arguments(arguments) : arguments.for_simulator);
    append(command, instrumentation_flags(home, compiler, compilation.language, arguments.has_x86_barriers));
  }
  append(command, include_flags(home));
  if (arguments.links && !is_library) {
    // A `-x LANGUAGE` of the user's would apply to our archives too.
    append(command, {"-x", "none"});
    append(command, compilation.native ? native_link_flags(home) : simulated_link_flags(home));
  }
  return command;
}

int compile(const Compilation& compilation) {
  const std::vector<std::string> command = compiler_command(compilation);
  const CompilerArguments arguments = read_compiler_arguments(compilation.arguments);
  return makes_library(compilation, arguments) ? make_shared_library(command, arguments)
                                               : host::run_subprocess(command);
}

}  // namespace shmcheck::sim
