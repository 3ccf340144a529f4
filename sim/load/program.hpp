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
#include "shmcheck/sim/arch/unset_checks.hpp"
#include "shmcheck/sim/load/cxx_library.hpp"
#include "shmcheck/traces/host/elf_file.hpp"

namespace shmcheck::sim {

/// All addresses are link-time ones, without the load bias.
class Program {
 public:
  /// Throws `std::runtime_error` with one line for the user.
  explicit Program(const std::string& file_path);

  const Elf64_Sym& symbol(std::uint32_t index) const;
  std::string_view symbol_name(std::uint32_t index) const;

  /// For each occurrence of `prefix` in the loaded segments, the rest of that C string.
  std::vector<std::string_view> texts_after(std::string_view prefix) const;

  const HiddenInstruction* hidden_at(std::uint64_t address) const;

  const Liveness& liveness() const;

  /// Veneers are far jumps to models. They fill a page after the last segment, in reach of a near jump.
  std::uint64_t veneers() const;
  /// Its hooked copy follows the veneers.
  const CxxLibrary& cxx_library() const { return *cxx_library_; }

  std::string path;
  ElfFile file;
  std::string build_id;
  /// The address of `main`.
  std::uint64_t entry = 0;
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
  /// What the program fills its locals from, and the calls that fill the frames of Clang's functions.
  AddressRange unset_pattern;
  std::vector<arch::CallPatch> frame_fills;
  /// Whether the program imports `kill`, a call that makes a child, and `pthread_cancel`.
  bool can_kill = false;
  bool can_fork = false;
  bool can_cancel = false;
  /// Whether the program has an import or a /proc path that could tell a zombie from a reaped process.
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
  std::unique_ptr<const CxxLibrary> cxx_library_;
  mutable std::optional<Liveness> liveness_;
};

/// One for each command of a job.
using Programs = std::vector<std::shared_ptr<const Program>>;

/// Reads each command's program and validates the job. Throws `std::runtime_error` with one line.
Programs read_programs(const model::Job& job);

}  // namespace shmcheck::sim
