// Carries out what assembly/rewrite.hpp plans, in LLVM's intermediate language.
#pragma once

#include "shmcheck/sim/base/function_ref.hpp"
#include "shmcheck/sim/toolchain/assembly/rewrite.hpp"
#include "shmcheck/sim/toolchain/clang/ir_builder.hpp"
#include "shmcheck/sim/toolchain/clang/ir_text.hpp"

namespace shmcheck::sim::ir {

class AssemblyCall {
 public:
  /// None if `call` is no `asm` statement. `is_shared` judges an argument.
  static std::optional<AssemblyCall> read(const Call& call, FunctionRef<bool(std::string_view)> is_shared);

  [[nodiscard]] const assembly::Statement& statement() const { return statement_; }
  /// False if it can jump, or is in Intel's syntax or another address space.
  [[nodiscard]] bool is_plain() const { return is_plain_; }

  /// Writes the atomic operation, and then the statement with its new template.
  void write(const assembly::Rewrite& rewrite, Builder& code) const;

 private:
  std::string integer_of(const assembly::Value& value, Builder& code) const;
  std::string word_of(const assembly::Halves& halves, int bytes, Builder& code) const;
  void write_statement(const std::string& text, const std::vector<std::string>& inputs, Builder& code) const;

  Call call_;
  /// Such as `%7 = call i32`.
  std::string_view result_;
  std::vector<std::string_view> operand_constraints_;
  std::vector<std::string_view> clobbers_;
  /// For each operand, its argument with its type; empty for a result.
  std::vector<std::string> values_;
  assembly::Statement statement_;
  bool is_plain_ = false;
};

}  // namespace shmcheck::sim::ir
