#include "shmcheck/sim/load/image.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <cstring>
#include <stdexcept>

#include "shmcheck/sim/arch/gate.hpp"

namespace shmcheck::sim {
namespace {

using layout::pointer;

/// Whether a model may replace this function of the statically linked C++ library.
bool may_be_redirected(std::string_view name) { return name.starts_with("_Z") || name.starts_with("__cxa_"); }

}  // namespace

Image::Image(const Program& program, ThreadId slot, GateTable& gates)
    : program_(program),
      slot_(slot),
      bias_(layout::address_of(slot, layout::image)),
      pages_(bias_, program.cxx_library().end(), PROT_READ | PROT_WRITE) {
  for (const Elf64_Phdr& segment : program.file.segments()) {
    if (segment.p_type != PT_LOAD || segment.p_filesz == 0) continue;
    std::memcpy(pointer(bias_ + segment.p_vaddr), program.file.bytes_at(segment.p_vaddr).data(),
                segment.p_filesz);
  }
  for (const Elf64_Rela& relocation : program.relocations) relocate(relocation, gates);
  program.cxx_library().add_hooks(bias_, gates);
  redirect_functions(gates);
  trap_hidden_instructions();
  for (const auto& [address, distance] : program.frame_fills)
    std::memcpy(pointer(bias_ + address), &distance, sizeof distance);
  initial_data_.assign(pointer(bias_ + program.initialised.begin), pointer(bias_ + program.initialised.end));
  mprotect(pointer(bias_), program.writable.begin / page_bytes * page_bytes, PROT_READ | PROT_EXEC);
  mprotect(pointer(bias_ + program.veneers()), page_bytes, PROT_READ | PROT_EXEC);
}

void Image::reset() const {
  std::memcpy(pointer(bias_ + program_.initialised.begin), initial_data_.data(), initial_data_.size());
  zero_private(bias_ + program_.initialised.end, program_.writable.end - program_.initialised.end);
}

std::string_view Image::trapped_import(std::uint64_t address) const {
  const std::uint64_t index = (address - layout::traps) / page_bytes;
  return index < trapped_.size() ? trapped_[index] : std::string_view();
}

Liveness& Image::liveness() {
  if (!liveness_) liveness_ = program_.liveness().loaded_at(bias_);
  return *liveness_;
}

std::uint64_t Image::resolve(std::uint32_t symbol, GateTable& gates) {
  const Elf64_Sym& entry = program_.symbol(symbol);
  if (entry.st_shndx != SHN_UNDEF) return bias_ + entry.st_value;
  const std::string_view name = program_.symbol_name(symbol);
  if (const Import* import = gates.imports().find(name)) {
    if (import->kind == Import::Kind::Host) return import->target;
    if (import->kind == Import::Kind::ProcessDatum) {
      return layout::address_of(slot_, layout::process_locals) + import->target;
    }
    return gates.entry_for(*import);
  }
  // A weak symbol without a type was found in no library at link time, so its address is null.
  if (ELF64_ST_BIND(entry.st_info) == STB_WEAK && ELF64_ST_TYPE(entry.st_info) == STT_NOTYPE) return 0;
  trapped_.push_back(name);
  return layout::traps + (trapped_.size() - 1) * page_bytes;
}

// The x86-64 psABI, "Relocation Types".
void Image::relocate(const Elf64_Rela& relocation, GateTable& gates) {
  const auto symbol = static_cast<std::uint32_t>(ELF64_R_SYM(relocation.r_info));
  const auto type = ELF64_R_TYPE(relocation.r_info);
  const std::uint64_t address = bias_ + relocation.r_offset;
  std::uint64_t value = relocation.r_addend;
  switch (type) {
    case R_X86_64_NONE: return;
    case R_X86_64_RELATIVE: value += bias_; break;
    case R_X86_64_GLOB_DAT:
    case R_X86_64_JUMP_SLOT:
    case R_X86_64_64: value += resolve(symbol, gates); break;
    case R_X86_64_DTPMOD64:
      value = symbol == 0 || program_.symbol(symbol).st_shndx != SHN_UNDEF ? 1 : 0;
      break;
    case R_X86_64_DTPOFF64: value += program_.symbol(symbol).st_value; break;
    default:
      throw std::runtime_error(fmt::format("cannot check {}: it uses {}", program_.path,
                                           type == R_X86_64_IRELATIVE ? "an indirect function (ifunc)"
                                           : type == R_X86_64_TPOFF64
                                               ? "the initial-exec model of thread-locals"
                                               : fmt::format("relocation type {}", type)));
  }
  if (relocation.r_offset + sizeof value > program_.end)
    throw std::runtime_error(program_.path + " is damaged");
  std::memcpy(pointer(address), &value, sizeof value);
}

void Image::redirect_functions(GateTable& gates) const {
  constexpr std::byte near_jump{0xe9};
  constexpr std::uint64_t near_jump_bytes = 5;
  std::uint64_t veneer = bias_ + program_.veneers();
  for (const ElfFile::Symbol& function : program_.functions) {
    const Import* model = may_be_redirected(function.name) ? gates.imports().find(function.name) : nullptr;
    if (model == nullptr) continue;
    write_far_jump(veneer, gates.entry_for(*model));
    const std::uint64_t entry = bias_ + function.range.begin;
    const auto distance = static_cast<std::uint32_t>(veneer - (entry + near_jump_bytes));
    *pointer(entry) = near_jump;
    std::memcpy(pointer(entry + 1), &distance, sizeof distance);
    veneer += far_jump_bytes;
  }
}

void Image::trap_hidden_instructions() const {
  constexpr std::array<std::uint8_t, 2> undefined_instruction{0x0f, 0x0b};
  // `pause` means nothing here, and a back-off loop full of them would be most of a check's time.
  constexpr std::array<std::uint8_t, 2> no_operation{0x66, 0x90};
  for (const HiddenInstruction& instruction : program_.hidden) {
    const auto& replacement = instruction.text == "pause" ? no_operation : undefined_instruction;
    std::memcpy(pointer(bias_ + instruction.address), replacement.data(), replacement.size());
  }
}

}  // namespace shmcheck::sim
