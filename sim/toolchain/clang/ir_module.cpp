#include "shmcheck/sim/toolchain/clang/ir_module.hpp"

#include <fmt/format.h>

#include "shmcheck/sim/toolchain/assembly/instruction.hpp"
#include "shmcheck/sim/toolchain/clang/ir_text.hpp"

namespace shmcheck::sim::ir {

Module::Module(std::string_view text) : lines_(assembly::parts_of(text, "\n")) {
  for (const std::string_view line : lines_) {
    if (line.starts_with('!')) nodes_.emplace(line.substr(0, line.find(' ')), line);
  }
}

std::string_view Module::field(std::string_view text, std::string_view name) const {
  const auto node = text.empty() ? nodes_.end() : nodes_.find(text.substr(text.rfind('!')));
  if (node == nodes_.end()) return {};
  std::string_view fields = node->second.substr(node->second.find('(') + 1);
  fields.remove_suffix(1);
  for (const std::string_view each : split(fields, ',')) {
    if (each.starts_with(name) && each.substr(name.size()).starts_with(": "))
      return each.substr(name.size() + 2);
  }
  return {};
}

std::string Module::source_place(std::string_view location) const {
  std::string path = unescape(field(field(field(location, "scope"), "file"), "filename"));
  std::erase(path, '"');
  return fmt::format("{}:{}", path.substr(path.rfind('/') + 1), field(location, "line"));
}

}  // namespace shmcheck::sim::ir
