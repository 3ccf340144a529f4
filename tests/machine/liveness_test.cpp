// Runs really compiled loops and checks the analysis from both sides: a failed turn must leave only dead
// bytes changed, and destroying every byte that is called dead must change nothing.
#include "shmcheck/sim/arch/liveness.hpp"

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <functional>
#include <map>
#include <tuple>

#include "shmcheck/tests/support/support.hpp"
#include "shmcheck/traces/host/elf_file.hpp"

namespace shmcheck::sim {
namespace {

using model::Registers;
using Words = std::array<int, 4>;

constexpr std::array<std::pair<const char*, std::uint64_t Registers::*>, 6> saved_registers{
    {{"rbx", &Registers::rbx},
     {"rbp", &Registers::rbp},
     {"r12", &Registers::r12},
     {"r13", &Registers::r13},
     {"r14", &Registers::r14},
     {"r15", &Registers::r15}}};

template <typename T>
T& memory_at(std::uint64_t address) {
  return *reinterpret_cast<T*>(address);
}

void build(const std::vector<std::string>& command) {
  const tests::Outcome outcome = tests::run(command);
  if (outcome.exit_code != 0) throw std::runtime_error(outcome.err);
}

std::string build_loops(const tests::TempFolder& folder, const std::string& compiler,
                        const std::string& level, const std::string& source) {
  std::vector<std::string> compile{compiler,
                                   level,
                                   "-c",
                                   "-g",
                                   "-fPIC",
                                   "-fno-omit-frame-pointer",
                                   "-fno-builtin",
                                   "-fno-optimize-sibling-calls",
                                   "-fstack-clash-protection",
                                   "-fsanitize=thread",
                                   tests::program_source("machine/" + source),
                                   "-o",
                                   folder / "loops.o"};
  if (compiler == "gcc") {
    compile.insert(compile.end(), {"--param=tsan-distinguish-volatile=1",
                                   "--param=tsan-instrument-func-entry-exit=0", "-fno-gnu-unique"});
  } else {
    compile.insert(compile.end(),
                   {"-mllvm", "-tsan-distinguish-volatile", "-fno-sanitize-thread-func-entry-exit"});
  }
  build(compile);
  build({"gcc", "-shared", "-fPIC", "-fno-toplevel-reorder", tests::program_source("machine/hooks.c"), "-o",
         folder / "hooks.so"});
  build({"g++", "-shared", "-static-libstdc++", "-Wl,-Bsymbolic,-z,now,--exclude-libs=ALL,--gc-sections",
         folder / "loops.o", folder / "hooks.so", "-o", folder / "loops.so"});
  return folder / "loops.so";
}

/// The names of a loaded object's imported functions, by the addresses of their GOT slots.
std::map<std::uint64_t, std::string_view> imports_of(const link_map& object) {
  std::map<std::int64_t, std::uint64_t> dynamic;
  for (const Elf64_Dyn* entry = object.l_ld; entry->d_tag != DT_NULL; ++entry)
    dynamic[entry->d_tag] = entry->d_un.d_val;
  std::map<std::uint64_t, std::string_view> imports;
  for (std::uint64_t offset = 0; offset < dynamic[DT_PLTRELSZ]; offset += sizeof(Elf64_Rela)) {
    const auto& relocation = memory_at<Elf64_Rela>(dynamic[DT_JMPREL] + offset);
    const auto& symbol =
        memory_at<Elf64_Sym>(dynamic[DT_SYMTAB] + ELF64_R_SYM(relocation.r_info) * sizeof(Elf64_Sym));
    imports[object.l_addr + relocation.r_offset] = &memory_at<char>(dynamic[DT_STRTAB] + symbol.st_name);
  }
  return imports;
}

struct Arrival {
  Registers& at;
  std::uint64_t top;
  std::uint64_t context;
  /// The hook has read its operands and is about to return.
  bool is_done;
};

/// The loops of one program, loaded.
class Loops {
 public:
  explicit Loops(const std::string& path) : handle_(dlopen(path.c_str(), RTLD_NOW)) {
    if (handle_ == nullptr) throw std::runtime_error(dlerror());
    link_map* object = nullptr;
    dlinfo(handle_, RTLD_DI_LINKMAP, &object);
    const ElfFile file(path);
    std::vector<AddressRange> functions;
    for (const auto& function : file.functions()) functions.push_back(function.range);
    const AddressRange code{functions.front().begin, functions.back().end};
    auto import_at = [imports = imports_of(*object), bias = object->l_addr](std::uint64_t slot) mutable {
      return imports[slot + bias];
    };
    liveness_ = Liveness(code, functions, import_at, path).loaded_at(object->l_addr);
    for (const auto& function : file.functions()) {
      if (function.name.find('.') == std::string_view::npos) names_.emplace_back(function.name);
    }
  }
  ~Loops() { dlclose(handle_); }
  Loops(const Loops&) = delete;
  Loops& operator=(const Loops&) = delete;

  std::vector<std::string> named(std::string_view prefix) const {
    std::vector<std::string> found = names_;
    std::erase_if(found, [prefix](const std::string& name) { return !name.starts_with(prefix); });
    return found;
  }

  /// What matters among all that differs when a loop comes back to its first repeated hook call.
  std::vector<std::string> left_by_failed_turn(const std::string& name) {
    std::map<std::uint64_t, std::pair<Registers, std::string>> earlier;
    std::optional<std::vector<std::string>> left;
    run(name, [&](const Arrival& now) {
      if (now.is_done) return;
      const std::string stack(&memory_at<char>(now.at.rsp), now.top - now.at.rsp);
      const auto [before, is_new] = earlier.try_emplace(now.context, now.at, stack);
      if (is_new || left) return;
      left.emplace();
      for (const auto& [text, reg] : saved_registers) {
        if (before->second.first.*reg != now.at.*reg && matters(now, reg)) left->emplace_back(text);
      }
      for (std::size_t offset = 0; offset < stack.size(); ++offset) {
        if (before->second.second[offset] != stack[offset] && matters(now, now.at.rsp + offset)) {
          left->push_back("rsp+" + std::to_string(offset));
        }
      }
    });
    return left.value();
  }

  /// A loop's result, its number of stops and the words that it leaves.
  std::tuple<long, int, Words> outcome(const std::string& name, bool destroys_dead_values) {
    return run(name, [&](const Arrival& now) {
      if (!destroys_dead_values || !now.is_done) return;
      for (const auto& [text, reg] : saved_registers) {
        if (!matters(now, reg)) now.at.*reg = ~(now.at.*reg) + 7;
      }
      for (std::uint64_t address = now.at.rsp; address < now.top; ++address) {
        // Only the ends of a large buffer, to keep the test quick.
        if (std::min(address - now.at.rsp, now.top - address) > 600) continue;
        if (!matters(now, address)) memory_at<std::uint8_t>(address) += 0x35;
      }
    });
  }

 private:
  bool matters(const Arrival& now, std::uint64_t Registers::*reg) {
    return liveness_.value().register_matters(now.at, now.top, now.context, reg);
  }
  bool matters(const Arrival& now, std::uint64_t address) {
    return liveness_.value().stack_byte_matters(now.at, now.top, now.context, address);
  }

  /// Leaves different garbage below the stack pointer each time.
  static void soil_stack(int stop) {
    std::array<char, 4096> garbage;
    garbage.fill(static_cast<char>(0x80 + stop));
  }

  std::tuple<long, int, Words> run(const std::string& name,
                                   const std::function<void(const Arrival&)>& at_stop) {
    constexpr int stops_until_ready = 12;
    Words words{1, 1, 1, 1};
    int stops = 0;
    static std::function<void(Registers*, std::uint64_t, int)> on_stop;
    on_stop = [&](Registers* at, std::uint64_t top, int is_done) {
      std::vector<std::uint64_t> key{at->rip, at->rsp, top};
      for (std::uint64_t frame = at->rbp; at->rsp <= frame && frame < top;
           frame = memory_at<std::uint64_t>(frame)) {
        key.push_back(memory_at<std::uint64_t>(frame + 8));
      }
      at_stop({*at, top, contexts_.try_emplace(key, contexts_.size()).first->second, is_done != 0});
      if (is_done == 0 && ++stops == stops_until_ready) words = {4, 4, 4, 0};
      if (stops > 10 * stops_until_ready) {
        ADD_FAILURE() << name << " does not end";
        std::abort();
      }
      soil_stack(stops);
    };
    using Callback = void(Registers*, std::uint64_t, int);
    reinterpret_cast<void (*)(Callback*)>(dlsym(handle_, "set_on_stop"))(
        [](Registers* at, std::uint64_t top, int is_done) { on_stop(at, top, is_done); });
    const auto run_loop = reinterpret_cast<long (*)(void*, void*)>(dlsym(handle_, "run_loop"));
    void* loop = dlsym(handle_, name.c_str());
    soil_stack(0);
    const long result = run_loop(loop, words.data());
    on_stop = nullptr;
    return {result, stops, words};
  }

  void* handle_;
  std::optional<Liveness> liveness_;
  std::vector<std::string> names_;
  std::map<std::vector<std::uint64_t>, std::uint64_t> contexts_;
};

class CompiledLoops : public testing::TestWithParam<std::tuple<std::string, std::string, std::string>> {};

TEST_P(CompiledLoops, OnlyWhatIsRememberedMatters) {
  const auto& [compiler, level, language] = GetParam();
  const tests::TempFolder folder;
  Loops loops(build_loops(folder, compiler, "-" + level, "loops." + language));
  ASSERT_GE(loops.named("forgets_").size(), 11U);
  ASSERT_GE(loops.named("remembers_").size(), 4U);

  for (const std::string& name : loops.named("forgets_")) {
    EXPECT_EQ(loops.left_by_failed_turn(name), std::vector<std::string>{}) << name;
  }
  for (const std::string& name : loops.named("remembers_")) {
    // Clang peels a first turn that only sets a flag, so that the code's position remembers it.
    if (compiler == "clang" && level != "O0" && name != "remembers_spins") continue;
    EXPECT_FALSE(loops.left_by_failed_turn(name).empty()) << name;
  }
  for (const char* prefix : {"forgets_", "remembers_"}) {
    for (const std::string& name : loops.named(prefix)) {
      EXPECT_EQ(loops.outcome(name, true), loops.outcome(name, false)) << name;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Liveness, CompiledLoops,
                         testing::Combine(testing::Values("gcc", "clang"), testing::Values("O0", "O2"),
                                          testing::Values("c", "cpp")),
                         [](const auto& test) {
                           return std::get<0>(test.param) + "_" + std::get<1>(test.param) + "_" +
                                  std::get<2>(test.param);
                         });

}  // namespace
}  // namespace shmcheck::sim
