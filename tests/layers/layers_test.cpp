// Holds the includes between folders to the order in docs/architecture.md.
#include <gtest/gtest.h>

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <regex>
#include <set>

#include "shmcheck/tests/support/support.hpp"

namespace shmcheck::tests {
namespace {

namespace fs = std::filesystem;

/// By folder, the other folders that its files include.
using Arrows = std::map<std::string, std::set<std::string>>;

/// With `depth`, a folder stands for all that is more than that many levels below the project's root.
Arrows read_arrows(std::ptrdiff_t depth) {
  const auto folder_of = [&](const fs::path& file) {
    fs::path folder = file.parent_path();
    while (std::distance(folder.begin(), folder.end()) > depth) folder = folder.parent_path();
    return folder.string();
  };
  const std::regex include(R"re(#include ["<]shmcheck/(\w+/[^">]+)|#include "(\.\./[^"]+))re");
  const fs::path root = SHMCHECK_SOURCE_DIR;
  Arrows arrows;
  for (const char* top : {"model", "sim", "traces"}) {
    for (const auto& entry : fs::recursive_directory_iterator(root / top)) {
      if (!entry.is_regular_file()) continue;
      const fs::path file = entry.path().lexically_relative(root);
      const std::string text = read_file(entry.path());
      for (std::sregex_iterator match(text.begin(), text.end(), include); match != std::sregex_iterator();
           ++match) {
        EXPECT_FALSE((*match)[2].matched) << file << " goes round the layers by a relative path";
        if (const std::string target = folder_of(match->str(1)); target != folder_of(file))
          arrows[folder_of(file)].insert(target);
      }
    }
  }
  return arrows;
}

/// The folders that are on a cycle, or lead to one.
Arrows without_acyclic_part(Arrows arrows) {
  const auto is_sink = [&](const auto& folder) {
    return std::ranges::none_of(folder.second,
                                [&](const std::string& target) { return arrows.contains(target); });
  };
  while (std::erase_if(arrows, is_sink) != 0) continue;
  return arrows;
}

TEST(Layers, HaveNoCycleAtAnyDepth) {
  for (const std::ptrdiff_t depth : {1, 2, 3, 4})
    EXPECT_EQ(without_acyclic_part(read_arrows(depth)), Arrows()) << "at depth " << depth;

  Arrows arrows = read_arrows(2);
  arrows["sim/space"].insert("sim/run");
  EXPECT_TRUE(without_acyclic_part(arrows).contains("sim/space"));
}

/// Whether a file of the layer can include the header, with the flags that the build gives it.
bool can_include(const std::string& layer, const std::string& header) {
  const auto commands = nlohmann::json::parse(read_file(SHMCHECK_BINARY_DIR "/compile_commands.json"));
  const auto is_of_layer = [&](const nlohmann::json& entry) {
    return entry["command"].get<std::string>().find("/shmcheck_sim_" + layer + ".dir/") != std::string::npos;
  };
  const std::string command = (*std::ranges::find_if(commands, is_of_layer))["command"];
  const std::string script =
      command.substr(0, command.rfind(" -o ")) + " -M -x c++ /dev/null -include shmcheck/sim/" + header;
  return run({"sh", "-c", script}).exit_code == 0;
}

TEST(Layers, CannotIncludeThoseAbove) {
  EXPECT_TRUE(can_include("models_libc", "api/calls.hpp"));
  EXPECT_TRUE(can_include("models_libc", "models/kernel/process.hpp"));
  EXPECT_FALSE(can_include("models_libc", "run/core/engine.hpp"));
  EXPECT_FALSE(can_include("models_kernel", "models/libc/libc.hpp"));
  EXPECT_FALSE(can_include("run", "models/kernel/process.hpp"));
  EXPECT_FALSE(can_include("run", "search/exhaustive.hpp"));
  EXPECT_FALSE(can_include("search", "check/check.hpp"));
  EXPECT_FALSE(can_include("space", "load/image.hpp"));
  EXPECT_FALSE(can_include("load", "api/calls.hpp"));
}

}  // namespace
}  // namespace shmcheck::tests
