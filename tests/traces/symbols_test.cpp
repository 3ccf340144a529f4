// Lines and names in really compiled programs, which carry what is expected in their comments.
#include <dlfcn.h>
#include <fcntl.h>
#include <gtest/gtest.h>
#include <link.h>
#include <unistd.h>

#include <map>
#include <set>
#include <sstream>

#include "shmcheck/tests/support/support.hpp"
#include "shmcheck/traces/dwarf_symbols.hpp"

namespace shmcheck::traces {
namespace {

const std::string probes = SHMCHECK_SOURCE_DIR "/tests/traces/probes/";

struct Access {
  model::Site site;
  std::string name;
};

/// Loads a probe into this process, runs it, and describes each access that it makes.
std::vector<Access> accesses_of(const std::string& program) {
  using Hook = void (*)(std::uint64_t, std::uint64_t, const model::Registers*);
  static std::function<std::remove_pointer_t<Hook>> on_access;
  void* library = dlopen(program.c_str(), RTLD_LAZY);
  link_map* map = nullptr;
  if (library == nullptr || dlinfo(library, RTLD_DI_LINKMAP, &map) != 0) throw std::runtime_error(dlerror());

  const int memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
  const auto read = [memory](std::uint64_t address, std::span<std::byte> into) {
    return pread(memory, into.data(), into.size(), static_cast<off_t>(address)) == std::ssize(into);
  };
  DwarfSymbols symbols;
  std::vector<Access> accesses;
  on_access = [&](std::uint64_t address, std::uint64_t size, const model::Registers* registers) {
    const model::StoppedThread thread{program, map->l_addr, *registers, read};
    accesses.push_back({symbols.site(thread), symbols.name(thread, address, size)});
  };
  *static_cast<Hook*>(dlsym(library, "on_access")) = [](auto... arguments) { on_access(arguments...); };
  reinterpret_cast<void (*)(int)>(dlsym(library, "probe"))(0);
  close(memory);
  return accesses;
}

struct Build {
  std::string compiler;
  std::string source;
  std::string optimisation;
  std::string debugging;
};

void PrintTo(const Build& build, std::ostream* stream) {
  *stream << build.compiler << build.optimisation << build.debugging;
}

/// Compiles `source` as that path is spelt, from within `folder`.
std::string compile(const Build& build, const tests::TempFolder& folder) {
  const bool is_cpp = build.source.ends_with(".cc");
  const std::vector<std::vector<std::string>> commands{
      {build.compiler, is_cpp ? "-std=c++20" : "-std=c11", build.optimisation, build.debugging, "-fPIC",
       "-fno-omit-frame-pointer", "-fsanitize=thread", "-c", build.source, "-o", "probe.o"},
      {is_cpp ? "g++" : "gcc", "-shared", "-static-libstdc++", "-Wl,-Bsymbolic", "probe.o",
       probes + "hooks.S", "-o", "probe"}};
  for (const auto& command : commands) {
    const tests::Outcome outcome = tests::run(command, {.folder = folder.path()});
    if (outcome.exit_code != 0) throw std::runtime_error(outcome.err);
  }
  return folder / "probe";
}

class Symbols : public testing::TestWithParam<Build> {};

TEST_P(Symbols, GiveTheUsersLinesAndNames) {
  const tests::TempFolder folder;
  const Build& build = GetParam();
  const std::string source = tests::read_file(probes + build.source.substr(build.source.rfind('/') + 1));
  if (!build.source.starts_with('/')) folder.write(build.source, source);

  std::map<std::uint32_t, std::set<std::string>> names;
  std::set<std::string> functions;
  for (const Access& access : accesses_of(compile(build, folder))) {
    ASSERT_EQ(access.site.file, build.source) << access.name;
    EXPECT_EQ(access.name.find("_M_"), std::string::npos) << access.name;
    names[access.site.line].insert(access.name.empty() ? "?" : access.name);
    functions.insert(access.site.function);
  }
  EXPECT_TRUE(functions.contains(build.source.ends_with(".c") ? "inlined" : "push"));

  std::istringstream lines(source);
  int checked = 0;
  std::uint32_t number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    const std::size_t mark = line.find(" //= ");
    if (mark == std::string::npos) continue;
    EXPECT_TRUE(names[number].contains(line.substr(mark + 5)))
        << number << ":" << line << "\n  got " << testing::PrintToString(names[number]);
    ++checked;
  }
  EXPECT_GE(checked, 10);
}

INSTANTIATE_TEST_SUITE_P(Compiled, Symbols,
                         testing::Values(Build{"gcc", "probe.c", "-O0", "-gdwarf-5"},
                                         Build{"gcc", probes + "probe.c", "-O2", "-gdwarf-4"},
                                         Build{"clang", probes + "probe.c", "-O0", "-gdwarf-4"},
                                         Build{"clang", "probe.c", "-O2", "-gdwarf-5"},
                                         Build{"g++", "probe.cc", "-O0", "-gdwarf-4"},
                                         Build{"g++", probes + "probe.cc", "-O2", "-gdwarf-5"},
                                         Build{"clang++", probes + "probe.cc", "-O0", "-gdwarf-5"},
                                         Build{"clang++", "probe.cc", "-O2", "-gdwarf-4"}));

TEST(NoSymbols, WithoutDebugInformation) {
  const tests::TempFolder folder;
  const std::vector<Access> accesses =
      accesses_of(compile({"gcc", probes + "probe.c", "-O0", "-g0"}, folder));
  ASSERT_FALSE(accesses.empty());
  for (const Access& access : accesses) {
    EXPECT_EQ(access.site, model::Site{});
    EXPECT_EQ(access.name, "");
  }
}

TEST(NoSymbols, ForAFileThatIsNoProgram) {
  const tests::TempFolder folder;
  DwarfSymbols symbols;
  for (const std::string& path : {folder / "missing", folder.write("text", "no program"), folder.path()}) {
    const model::StoppedThread thread{path, 0, {.rip = 0x1000}, [](auto, auto) { return false; }};
    EXPECT_EQ(symbols.site(thread), model::Site{});
    EXPECT_EQ(symbols.name(thread, 0x2000, 4), "");
  }
}

}  // namespace
}  // namespace shmcheck::traces
