// The user's lines and names, from a program's DWARF debug information.
#pragma once

#include <memory>

#include "shmcheck/model/records/summary.hpp"
#include "shmcheck/model/records/symbols.hpp"

namespace shmcheck::traces {

/// Opens each program on first use and keeps what it learns. A program that cannot be read, or that
/// has no debug information, gets empty sites and names.
class DwarfSymbols final : public model::Symbols {
 public:
  DwarfSymbols();
  ~DwarfSymbols() override;

  model::Site site(const model::StoppedThread& thread) override;
  std::string name(const model::StoppedThread& thread, std::uint64_t address, std::uint64_t size) override;
  std::optional<model::Caller> caller(const model::StoppedThread& thread) override;

  /// The coverage of a check that reaches nothing.
  model::Coverage synchronising_lines(const std::string& program);

 private:
  struct Programs;
  std::unique_ptr<Programs> programs_;
};

}  // namespace shmcheck::traces
