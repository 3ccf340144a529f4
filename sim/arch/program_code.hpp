// The code of one program as the liveness analysis sees it. All addresses are those in the file.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "shmcheck/sim/arch/frame_layout.hpp"
#include "shmcheck/sim/arch/function_flow.hpp"
#include "shmcheck/sim/arch/instruction.hpp"
#include "shmcheck/sim/arch/liveness.hpp"
#include "shmcheck/traces/host/elf_file.hpp"

namespace shmcheck::sim::arch {

class ProgramCode {
 public:
  ProgramCode(const std::string& path, std::vector<AddressRange> functions, ImportAt import_at);

  [[nodiscard]] const ElfFile& file() const { return file_; }
  [[nodiscard]] std::optional<Instruction> instruction_at(std::uint64_t address) const;
  /// Empty if no function holds the address.
  [[nodiscard]] AddressRange function_around(std::uint64_t address) const;
  /// The name of the function that starts at `address`; empty if none does.
  [[nodiscard]] std::string_view name_at(std::uint64_t address) const;
  /// The function that a call or jump goes to, also through the PLT or GOT; empty if it is not known.
  [[nodiscard]] std::string_view callee_name(const Instruction& instruction) const;
  /// The cases of the `switch` at `jump`, whose table of offsets is at `table`.
  [[nodiscard]] std::vector<std::uint64_t> switch_targets(std::uint64_t jump, std::uint64_t table) const;

  FrameLayout frame_layout(std::uint64_t entry) { return layouts_.of_function(entry); }

  /// Looks `depth` levels of calls down. Null if the function does something that cannot be followed.
  const FunctionFlow* flow(AddressRange function, int depth);

 private:
  ElfFile file_;
  FrameLayouts layouts_{file_};
  std::vector<ElfFile::Symbol> symbols_ = file_.functions();
  std::vector<AddressRange> functions_;
  ImportAt import_at_;
  /// By entry and depth, so that a result does not depend on the order of the queries.
  std::map<std::pair<std::uint64_t, int>, std::optional<FunctionFlow>> flows_;
};

/// GCC moves a function's unlikely blocks to a symbol of their own.
inline bool is_cold_part(std::string_view name) { return name.find(".cold") != std::string_view::npos; }

}  // namespace shmcheck::sim::arch
