// The lines of one unit of LLVM's intermediate language, and its debug information.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace shmcheck::sim::ir {

class Module {
 public:
  explicit Module(std::string_view text);

  /// Without blank ones, and without their indentation.
  [[nodiscard]] const std::vector<std::string_view>& lines() const { return lines_; }

  /// The value of `name` in the metadata node that `text` ends with, such as `!7`; empty if it has none.
  [[nodiscard]] std::string_view field(std::string_view text, std::string_view name) const;
  /// `file:line` for a location.
  [[nodiscard]] std::string source_place(std::string_view location) const;

 private:
  std::vector<std::string_view> lines_;
  std::unordered_map<std::string_view, std::string_view> nodes_;
};

}  // namespace shmcheck::sim::ir
