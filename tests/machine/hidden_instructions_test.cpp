// The scan for inline assembly, and the list of functions.
#include "shmcheck/sim/arch/hidden_instructions.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <stdexcept>

#include "shmcheck/tests/support/support.hpp"
#include "shmcheck/traces/host/elf_file.hpp"

namespace shmcheck::sim {
namespace {

std::string build_assembly(const tests::TempFolder& folder, const std::string& compiler,
                           const std::string& debug) {
  const tests::Outcome outcome =
      tests::run({compiler, debug, "-O1", "-shared", "-fPIC", "-ffunction-sections", "-Wl,--gc-sections",
                  tests::program_source("machine/assembly.c"), "-o", folder / "assembly.so"});
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  return folder / "assembly.so";
}

TEST(HiddenInstructions, ListsWhatTheHooksMissAndNothingElse) {
  for (const char* compiler : {"gcc", "clang"}) {
    const tests::TempFolder folder;
    const std::string program = build_assembly(folder, compiler, "-g");
    const std::vector<HiddenInstruction> found = find_hidden_instructions(program);
    std::string list;
    for (const HiddenInstruction& each : found) list += each.text + (each.is_fence ? " (fence), " : ", ");
    ASSERT_EQ(list,
              "lock xadd, xchg, mfence (fence), lfence, sfence, lock add (fence), lock or (fence), lock add, "
              "lock add, movnti, movntdq, syscall, int, rdtsc, rdtscp, rdrand, rdseed, rdpid, pause, ")
        << compiler;
    for (std::size_t index = 1; index < found.size(); ++index) {
      EXPECT_EQ(found[index].address, found[index - 1].address + found[index - 1].length);
    }

    const ElfFile file(program);
    std::vector<AddressRange> functions;
    for (const ElfFile::Symbol& function : file.functions()) functions.push_back(function.range);
    EXPECT_TRUE(std::ranges::is_sorted(functions, {}, &AddressRange::begin));
    const auto holds_all = [&found](AddressRange range) {
      return range.contains(found.front().address) && range.contains(found.back().address);
    };
    EXPECT_EQ(std::ranges::count_if(functions, holds_all), 1);
  }
}

TEST(HiddenInstructions, CodeWithoutDebugInformationIsNotTheUsers) {
  const tests::TempFolder folder;
  EXPECT_TRUE(find_hidden_instructions(build_assembly(folder, "gcc", "-g0")).empty());
}

TEST(HiddenInstructions, RejectsOtherFiles) {
  const tests::TempFolder folder;
  EXPECT_THROW(find_hidden_instructions(folder.write("notes", "no program")), std::runtime_error);
  EXPECT_THROW(ElfFile(folder / "missing"), std::runtime_error);
}

}  // namespace
}  // namespace shmcheck::sim
