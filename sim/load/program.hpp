// A program's file, read once: what the loader needs to make copies of it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "shmcheck/model/records/job.hpp"
#include "shmcheck/sim/arch/hidden_instructions.hpp"
#include "shmcheck/sim/arch/liveness.hpp"
#include "shmcheck/traces/host/elf_file.hpp"

namespace shmcheck::sim {

/// All addresses are the file's.
class Program {
 public:
  /// Throws `std::runtime_error` with one line for the user.
  explicit Program(const std::string& file_path);

  const Elf64_Sym& symbol(std::uint32_t index) const;
  std::string_view symbol_name(std::uint32_t index) const;

  /// The rest of each string in the loaded part of the file that has `prefix`.
  std::vector<std::string_view> texts_after(std::string_view prefix) const;

  /// The hidden instruction at `address`, if any.
  const HiddenInstruction* hidden_at(std::uint64_t address) const;

  /// Made on first use.
  const Liveness& liveness() const;

  std::string path;
  ElfFile file;
  std::string build_id;
  /// Of `main`.
  std::uint64_t entry = 0;
  /// Where the last segment ends.
  std::uint64_t end = 0;
  AddressRange code;
  AddressRange writable;
  /// The part of `writable` that the file fills; the rest starts as zeros.
  AddressRange initialised;
  Elf64_Phdr thread_locals{};
  /// Arrays of function pointers.
  AddressRange constructors;
  AddressRange destructors;
  /// The constructor with which libstdc++ sets 71 KiB aside for exceptions; 0 if there is none.
  std::uint64_t exception_pool_maker = 0;
  std::vector<Elf64_Rela> relocations;
  std::vector<ElfFile::Symbol> functions;
  std::vector<ElfFile::Symbol> variables;
  std::vector<HiddenInstruction> hidden;
  /// Whether it imports a call that sends signals.
  bool can_kill = false;
  /// Whether it imports a call, or spells a path, that could tell a zombie from a process that has been
  /// reaped.
  bool can_observe_reaping = false;

 private:
  bool imports(std::string_view name) const;
  void read_segments();
  void read_dynamic(const Elf64_Phdr& dynamic);
  [[noreturn]] void refuse(std::string_view reason) const;

  template <class T>
  std::span<const T> array_at(std::uint64_t address, std::uint64_t bytes) const;

  std::uint64_t symbols_ = 0;
  std::string_view names_;
  mutable std::optional<Liveness> liveness_;
};

/// One for each command of a job.
using Programs = std::vector<std::shared_ptr<const Program>>;

/// Also checks the job's sizes. Throws `std::runtime_error` with one line for the user.
Programs read_programs(const model::Job& job);

}  // namespace shmcheck::sim
