// One process's copy of a program. We avoid dlopen, to control its address, imports and constructors.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "shmcheck/sim/arch/liveness.hpp"
#include "shmcheck/sim/load/gate_table.hpp"
#include "shmcheck/sim/load/program.hpp"
#include "shmcheck/sim/space/layout.hpp"

namespace shmcheck::sim {

class Image {
 public:
  /// Throws `std::runtime_error` if the program needs a relocation that we do not make.
  Image(const Program& program, ThreadId slot, GateTable& gates);

  const Program& program() const { return program_; }
  std::uint64_t bias() const { return bias_; }

  /// Puts the globals back as they were loaded.
  void reset() const;

  /// The import that is not modelled and was bound to this address; empty if none was.
  std::string_view trapped_import(std::uint64_t address) const;

  Liveness& liveness();

 private:
  std::uint64_t resolve(std::uint32_t symbol, GateTable& gates);
  void relocate(const Elf64_Rela& relocation, GateTable& gates);
  void redirect_functions(GateTable& gates) const;
  void trap_hidden_instructions() const;

  const Program& program_;
  ThreadId slot_;
  std::uint64_t bias_;
  Pages pages_;
  std::vector<std::byte> initial_data_;
  std::vector<std::string_view> trapped_;
  std::optional<Liveness> liveness_;
};

}  // namespace shmcheck::sim
