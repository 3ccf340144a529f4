// Writes instructions of LLVM's intermediate language.
#pragma once

#include <fmt/format.h>

#include <map>
#include <string>
#include <string_view>

namespace shmcheck::sim::ir {

class Builder {
 public:
  /// `module` is the text that is being rewritten.
  explicit Builder(std::string_view module) : module_(module) {}

  /// The instructions that follow belong to this location, such as `, !dbg !7`.
  void move_to(std::string_view location) { location_ = location; }

  void add_line(std::string_view line) { text_.append(line).push_back('\n'); }
  void add(std::string_view instruction) { add_line(fmt::format("  {}{}", instruction, location_)); }

  /// Returns the result with its type. It has a name, since the values without one are numbered in order.
  std::string add(std::string_view type, std::string_view instruction) {
    add(fmt::format("%shmcheck.{} = {}", ++results_, instruction));
    return fmt::format("{} %shmcheck.{}", type, results_);
  }

  /// `typed` is a value with its type.
  std::string cast(std::string_view how, std::string_view typed, std::string_view type) {
    return add(type, fmt::format("{} {} to {}", how, typed, type));
  }

  /// Versions that have only `ptr` still read every other type with a star as that.
  static std::string pointer_to(std::string_view type) {
    return type == "ptr" ? "ptr" : fmt::format("{}*", type);
  }

  /// The bytes in `count` objects. `count` has its type.
  std::string size_of(std::string_view type, std::string_view count) {
    const std::string pointer = pointer_to(type);
    return cast("ptrtoint", add(pointer, fmt::format("getelementptr {}, {} null, {}", type, pointer, count)),
                "i64");
  }

  /// Has `finish` add `text`, unless the module has a function of that name.
  void require(std::string_view function, std::string text) {
    declarations_.emplace(fmt::format("@{}(", function), std::move(text));
  }

  /// Returns the instruction that calls a hook. `arguments` have their types, which are those of
  /// `parameters`.
  std::string hook_call(std::string_view result, std::string_view hook, std::string_view parameters,
                        std::string_view arguments) {
    require(hook, fmt::format("declare {} @{}({}) nounwind", result, hook, parameters));
    return fmt::format("call {} @{}({})", result, hook, arguments);
  }

  /// Checks a read of one object at `address`, which has its type.
  void announce_read(std::string_view address, std::string_view type) {
    const std::string start = cast("bitcast", address, "i8*");
    const std::string size = size_of(type, "i32 1");
    add(hook_call("void", "__tsan_read_range", "i8*, i64", start + ", " + size));
  }

  /// The thread sanitizer adds a hook to an atomic load, and leaves the load in place. One of 16 bytes would
  /// then be a locked instruction, so this calls the hook alone. `order` is one of the `__ATOMIC_` constants.
  std::string wide_load(std::string_view address, int order) {
    return hook_call("i128", "__tsan_atomic128_load", "i128*, i32",
                     fmt::format("{}, i32 {}", address, order));
  }

  /// Returns all that has been written.
  std::string finish() {
    for (const auto& [name, declaration] : declarations_) {
      if (module_.find(name) == std::string_view::npos) add_line(declaration);
    }
    return std::move(text_);
  }

 private:
  std::string_view module_;
  std::string text_;
  std::string location_;
  std::map<std::string, std::string> declarations_;
  int results_ = 0;
};

}  // namespace shmcheck::sim::ir
