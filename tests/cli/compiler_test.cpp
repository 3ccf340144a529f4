// `shmcheck cc` and `c++`, with GCC and with Clang: what they hand to the simulator, as the binutils see it.
#include <gtest/gtest.h>

#include <map>
#include <sstream>

#include "shmcheck/sim/toolchain/compiler.hpp"
#include "shmcheck/tests/cli/expectations.hpp"

namespace shmcheck::tests {
namespace {

using Words = std::vector<std::string>;

class Wrapper : public testing::TestWithParam<std::string> {
 protected:
  static bool is_gcc() { return GetParam() == "gcc"; }

  Outcome shmcheck(const Words& arguments) const {
    return run_shmcheck(
        arguments, {folder.path(),
                    {"SHMCHECK_CC=" + GetParam(), is_gcc() ? "SHMCHECK_CXX=g++" : "SHMCHECK_CXX=clang++"}});
  }

  /// The wrapper must add no warning of its own either.
  void build(const Words& arguments) const {
    const Outcome outcome = shmcheck(arguments);
    EXPECT_TRUE(outcome.exit_code == 0 && outcome.err.empty()) << outcome;
  }

  std::string output_of(const Words& command) const {
    const Outcome outcome = run(command, {folder.path()});
    EXPECT_EQ(outcome.exit_code, 0) << outcome;
    return outcome.out;
  }

  /// For each function in a file, the names that it calls, in order and without the hooks' prefix.
  std::map<std::string, std::string> calls_in(const std::string& file) const {
    std::map<std::string, std::string> calls;
    std::istringstream lines(output_of({"objdump", "--disassemble", "--reloc", file}));
    std::string function;
    for (std::string line; std::getline(lines, line);) {
      if (line.ends_with(">:")) {
        const std::size_t start = line.find('<') + 1;
        function = line.substr(start, line.size() - start - 2);
      } else if (line.find("R_X86_64_PLT32") != std::string::npos) {
        std::string callee = line.substr(line.rfind('\t') + 1);
        callee.erase(callee.rfind('-'));
        if (callee.starts_with("__tsan_read_or_write_") || callee.starts_with("__sanitizer_cov_")) continue;
        if (callee == "__fentry__" || callee == "__shmcheck_looks_unset") continue;
        if (callee.starts_with("__tsan_")) callee.erase(0, std::string_view("__tsan_").size());
        calls[function] += (calls[function].empty() ? "" : " ") + callee;
      }
    }
    return calls;
  }

  TempFolder folder;
};

INSTANTIATE_TEST_SUITE_P(Compilers, Wrapper, testing::Values("gcc", "clang"),
                         [](const auto& test) { return test.param; });

/// Whether the words of `part` come in `whole`, in that order.
bool is_subsequence(const std::string& part, const std::string& whole) {
  std::istringstream wanted(part);
  std::istringstream found(whole);
  for (std::string word, next; wanted >> word;) {
    while (found >> next && next != word) continue;
    if (!found) return false;
  }
  return true;
}

const std::string fenced_add = "atomic_thread_fence atomic32_fetch_add atomic_thread_fence";

TEST_P(Wrapper, HandsOverEveryKindOfAccess) {
  for (const std::string level : {"-O0", "-O3"}) {
    SCOPED_TRACE(level);
    build({"cc", level, "-mavx2", "-Wall", "-Wextra", "-Wshadow", "-pedantic", "-Wp,-D_FORTIFY_SOURCE=2",
           "-c", program_source("compiler/accesses.c")});
    auto calls = calls_in("accesses.o");
    // Unoptimised, Clang also hands over the stack slots of parameters and temporaries.
    const bool has_slots = !is_gcc() && level == "-O0";
    const auto makes = [&](const std::string& function, const std::string& expected) {
      const bool holds = has_slots ? is_subsequence(expected, calls[function]) : calls[function] == expected;
      return holds ? testing::AssertionSuccess() : testing::AssertionFailure() << calls[function];
    };
    EXPECT_TRUE(makes("copy_struct", is_gcc() ? "write_range read_range" : "memcpy"));
    EXPECT_TRUE(makes("small_memcpy", "memcpy"));
    EXPECT_TRUE(makes("builtin_memcpy", "memcpy"));
    EXPECT_TRUE(makes("builtin_memset", "memset"));
    EXPECT_TRUE(makes("builtin_memcmp", "memcmp"));
    EXPECT_TRUE(makes("increment", "read4 write4"));
    EXPECT_TRUE(makes("volatile_copy", "volatile_read4 volatile_write4"));
    EXPECT_TRUE(contains(calls["release_store"], "atomic32_store"));
    EXPECT_TRUE(makes("sync_add", fenced_add));
    EXPECT_TRUE(is_subsequence(is_gcc() ? "atomic_thread_fence atomic64_compare_exchange_strong"
                                        : "atomic_thread_fence atomic64_compare_exchange_val",
                               calls["sync_swap"]))
        << calls["sync_swap"];
    EXPECT_TRUE(makes("sync_lock", "atomic32_exchange"));
    EXPECT_TRUE(contains(calls["vector_loop"], "write4"));
  }
}

TEST_P(Wrapper, HandsOverTheAccessesOfTheCxxLibrary) {
  build({"c++", "-O2", "-std=c++17", "-Wall", "-Wextra", "-c",
         program_source("compiler/library_accesses.cpp")});
  auto calls = calls_in("library_accesses.o");
  EXPECT_EQ(calls["copy_range"], "memmove");
  EXPECT_TRUE(calls["fill_range"] == "memset" || calls["fill_range"].starts_with("write"))
      << calls["fill_range"];
  EXPECT_EQ(calls["sync_add"], fenced_add);

  build({"c++", "-std=c++17", program_source("compiler/library_accesses.cpp"), "-lstdc++", "-o", "program"});
  EXPECT_FALSE(contains(output_of({"readelf", "--dynamic", "program"}), "libstdc++"));
}

TEST_P(Wrapper, BuildsALoadableProgramWhateverTheFlags) {
  build({"cc", program_source("cases/barrier.c"), "-o", "program", "-O2", "-s", "-g0", "-fomit-frame-pointer",
         "-flto", "-static", "-no-pie", "-fno-pic", "-fsanitize=address", "-fstack-protector-all",
         "-Wl,-O1,--strip-all", "-pthread", "-lrt", "-lm", "-latomic"});
  const std::string headers = output_of(
      {"readelf", "--wide", "--file-header", "--segments", "--sections", "--dynamic", "--notes", "program"});
  for (const std::string part :
       {"DYN (Shared object", "GNU_EH_FRAME", ".debug_info", ".symtab", "BIND_NOW", "Build ID"}) {
    EXPECT_TRUE(contains(headers, part));
  }
  EXPECT_TRUE(contains(headers, "soname: [" + std::string(sim::program_mark) + "]"));
  EXPECT_FALSE(contains(headers, "san.so"));

  const std::string symbols = output_of({"nm", "program"});
  const std::string entry = "Entry point address:";
  EXPECT_EQ(std::stoull(headers.substr(headers.find(entry) + entry.size()), nullptr, 16),
            std::stoull(symbols.substr(symbols.find(" t __shmcheck_start\n") - 16), nullptr, 16));
  for (const std::string name : {"U PMI_Barrier", "U shm_open", "U __tsan_atomic32_fetch_add"})
    EXPECT_TRUE(contains(symbols, name));
  for (const std::string name : {"__asan_init", "__tsan_func_entry", "__stack_chk", "__libc_start_main"})
    EXPECT_FALSE(contains(symbols, name));
  EXPECT_EQ(output_of({"nm", "--dynamic", "--defined-only", "program"}), "");
}

TEST_P(Wrapper, StandsInForTheCompilerOfABuildSystem) {
  folder.write("part.c", "#include <pmi.h>\nint part(void) { return PMI_Barrier(); }\n");
  folder.write("zero.S",
               ".text\n.globl zero\nzero: xor %eax, %eax\nret\n.section .note.GNU-stack,\"\",@progbits\n");
  folder.write("the main.txt",
               "#include <stdlib.h>\r\nint part(void), zero(void);\r\nvoid bye(void) {}\r\n"
               "int main(void) { return atexit(bye) + part() + zero(); }\r\n");
  build({"cc", "-std=c89", "-Werror", "-MD", "-MF", "part.d", "-c", "part.c"});
  EXPECT_TRUE(contains(read_file(folder / "part.d"), "pmi.h"));
  build({"cc", "-c", "zero.S"});
  build({"cc", "-S", "part.c"});
  EXPECT_TRUE(contains(read_file(folder / "part.s"), "PMI_Barrier"));
  output_of({"ar", "rcs", "libpart.a", "part.o", "zero.o"});
  folder.write("link.rsp", "-s -o 'my program'\r\n-L. -x c the\\ main.txt \"-lpart\"\r\n");
  build({"cc", "@link.rsp"});
  EXPECT_TRUE(contains(output_of({"nm", "my program"}), " t part\n"));
  EXPECT_EQ(shmcheck({"cc", "--version"}).out, output_of({GetParam(), "--version"}));
}

TEST_P(Wrapper, LeavesTheMeaningOfTheProgramAlone) {
  folder.write("empty.cpp", "");
  const std::string plain = shmcheck({"c++", "-E", "-dM", "empty.cpp"}).out;
  EXPECT_TRUE(contains(plain, "__cplusplus 202002L"));
  for (const std::string macro : {"NDEBUG", "__OPTIMIZE__", "_FEATURES_H"})
    EXPECT_FALSE(contains(plain, macro));
  const std::string chosen = shmcheck({"c++", "-E", "-dM", "-std=c++98", "-O2", "-DNDEBUG", "empty.cpp"}).out;
  for (const std::string macro : {"__cplusplus 199711L", "NDEBUG", "__OPTIMIZE__"})
    EXPECT_TRUE(contains(chosen, macro));
  build({"c++", "-std=c++98", "-pedantic-errors", "-fsyntax-only", "empty.cpp"});
}

TEST_P(Wrapper, HasTheVerdictNameWhatStaysUnseenInAnExecutedProgram) {
  folder.write("parent.c", R"(#include <unistd.h>
int main(void) { return execl("./child", "child", (char*)0); })");
  build({"cc", "parent.c", "-o", "parent"});
  folder.write("child.c", R"(int word; int main(void) { __asm__("incl %0" : "+m"(word)); return 0; })");
  build({"cc", "child.c", "-o", "child"});
  const std::string verdict = shmcheck({"check", "./parent"}).out;
  EXPECT_TRUE(verdict.starts_with("bounded: ")) << verdict;
  EXPECT_TRUE(contains(verdict, "intrinsics are not seen: child.c:1.\n"));

  build({"cc", folder.write("child.c", "int word; int main(void) { return word; }"), "-o", "child"});
  EXPECT_TRUE(shmcheck({"check", "./parent"}).out.starts_with("verified: "));
}

TEST_P(Wrapper, HasTheVerdictNameWhatStaysUnseen) {
  folder.write("described.c", "int described(void) { return 0; }");
  folder.write("bare.c", "int bare(void) { return 0; }");
  folder.write("loaded.c", "int loaded(void) { return 0; }");
  output_of({GetParam(), "-fPIC", "-c", "-g", "described.c"});
  output_of({GetParam(), "-fPIC", "-c", "bare.c"});
  output_of({GetParam(), "-fPIC", "-shared", "loaded.c", "-o", "libloaded.so"});
  build({"c++", program_source("compiler/unseen.cpp"), "described.o", "bare.o", "-L.", "-lloaded", "-o",
         "program"});
  const std::string verdict = shmcheck({"check", "./program"}).out;
  EXPECT_TRUE(contains(verdict, "from C or C++ are not seen: bare, described.c, libloaded.so.\n"));
  EXPECT_TRUE(
      contains(verdict, "library to its own variables, such as `std::cout` and the classic locale, are"));
  EXPECT_FALSE(contains(verdict, "compiled C++ library"));
  EXPECT_TRUE(contains(verdict, "intrinsics are not seen: unseen.cpp:14, unseen.cpp:15, unseen.cpp:16.\n"));
  const std::string first_line = verdict.substr(0, verdict.find('\n'));
  EXPECT_TRUE(first_line.starts_with("bounded: "));
  EXPECT_TRUE(
      contains(first_line, "libloaded.so are not seen, so compile that from C or C++ with `shmcheck cc`"));
  EXPECT_TRUE(contains(first_line, "unseen.cpp:16 are not seen, so build a portable variant"));

  build({"cc", folder.write("plain.c", "int word; int main(void) { return word; }"), "-o", "program"});
  const std::string plain = shmcheck({"check", "./program"}).out;
  EXPECT_TRUE(contains(plain, "verified"));
  EXPECT_FALSE(contains(plain, "not seen"));
}

TEST_P(Wrapper, ReportsWhatIsMissingAtLinkTime) {
  const Outcome no_main = shmcheck({"cc", folder.write("a.c", "int other(void) { return 0; }")});
  EXPECT_EQ(no_main.exit_code, 1);
  EXPECT_TRUE(contains(no_main.err, "main"));
  const Outcome no_function =
      shmcheck({"cc", folder.write("b.c", "int absent(void); int main(void) { return absent(); }")});
  EXPECT_EQ(no_function.exit_code, 1);
  EXPECT_TRUE(contains(no_function.err, "undefined reference to `absent'"));
}

TEST_P(Wrapper, BuildsNativelyWithTheRealRuntime) {
  build({"cc", "--native", program_source("cases/barrier.c"), "-o", "program"});
  EXPECT_FALSE(contains(output_of({"nm", "program"}), "__tsan"));
  const Outcome outcome = shmcheck({"run", "-n", "2", "./program"});
  EXPECT_EQ(outcome.exit_code, 0) << outcome;
}

TEST(SharedLibraries, ThatShareADependencyShareItsState) {
  const TempFolder folder;
  folder.write("base.c", "int next(void) { static int count; return ++count; }");
  folder.write("side.c", "int next(void); int NAME(void) { return next(); }");
  folder.write("main.c", "int left(void), right(void); int main(void) { return left() + right() - 3; }");
  for (const std::vector<std::string>& command : std::vector<std::vector<std::string>>{
           {"cc", "-shared", "-Wl,-soname,libbase.so.1", "base.c", "-lm", "-o", "libbase.so.1"},
           {"cc", "-shared", "-DNAME=left", "side.c", "libbase.so.1", "-o", "libleft.so"},
           {"cc", "-shared", "-DNAME=right", "side.c", "libbase.so.1", "-olibright.so"},
           {"cc", "main.c", "-L.", "-lleft", "-lright", "-o", "program"},
           {"check", "program"}}) {
    const Outcome outcome = run_shmcheck(command, {folder.path()});
    ASSERT_EQ(outcome.exit_code, 0) << outcome;
    EXPECT_FALSE(contains(outcome.out, "not seen"));
  }
}

TEST(SharedLibraries, MayDefineOneNameTwiceWhichObjectsMayNot) {
  const TempFolder folder;
  folder.write("side.c", "int which(void) { return NUMBER; } int NAME(void) { return which(); }");
  folder.write("main.c",
               "int left(void), right(void), which(void); int main(void) { return left() * right() * "
               "(which() - 1); }");
  const auto run = [&](const std::vector<std::string>& command) {
    return run_shmcheck(command, {folder.path()});
  };
  ASSERT_EQ(run({"cc", "-c", "-DNAME=left", "-DNUMBER=1", "side.c", "-o", "left.o"}).exit_code, 0);
  ASSERT_EQ(run({"cc", "-c", "-DNAME=right", "-DNUMBER=2", "side.c", "-o", "right.o"}).exit_code, 0);
  const Outcome objects = run({"cc", "main.c", "left.o", "right.o", "-lpthread"});
  EXPECT_TRUE(objects.exit_code != 0 && contains(objects.err, "multiple definition")) << objects;

  ASSERT_EQ(run({"cc", "-shared", "left.o", "-o", "libleft.so"}).exit_code, 0);
  ASSERT_EQ(run({"cc", "-shared", "right.o", "-o", "libright.so"}).exit_code, 0);
  ASSERT_EQ(run({"cc", "main.c", "-L.", "-lleft", "-lright", "-o", "program"}).exit_code, 0);
  EXPECT_EQ(run({"check", "program"}).exit_code, 0);
}

TEST(WrapperInput, IsRefusedInOneLine) {
  const TempFolder folder;
  const std::string source = folder.write("a.c", "int main(void) { return 0; }");
  EXPECT_TRUE(refused(run_shmcheck({"cc", source, "-o"}, {folder.path()}), "missing argument to -o"));
  EXPECT_TRUE(refused(run_shmcheck({"cc", source}, {folder.path(), {"SHMCHECK_CC=./absent"}}),
                      "cannot run ./absent"));
  EXPECT_TRUE(
      refused(run_shmcheck({"cc", "--compiler", "true", source}, {folder.path()}), "neither GCC nor Clang"));
  folder.write("loop.rsp", "@loop.rsp");
  EXPECT_TRUE(refused(run_shmcheck({"cc", "@loop.rsp"}, {folder.path()}), "includes itself"));
}

}  // namespace
}  // namespace shmcheck::tests
