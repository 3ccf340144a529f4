#include "shmcheck/sim/load/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <stdexcept>
#include <unordered_map>

#include "shmcheck/sim/base/program_mark.hpp"
#include "shmcheck/sim/base/unset_pattern.hpp"
#include "shmcheck/sim/space/layout.hpp"

namespace shmcheck::sim {

Program::Program(const std::string& file_path) : path(file_path), file(file_path) {
  if (!has_program_mark(path)) refuse("it was not built by `shmcheck cc` or `shmcheck c++`");
  build_id = fmt::format("{:02x}", fmt::join(file.build_id(), ""));
  read_segments();
  functions = file.functions();
  variables = file.variables();
  if (functions.empty() || file.compile_units().empty())
    refuse("it has been stripped of its debug information");
  const auto pool_maker = std::ranges::find(functions, "_GLOBAL__sub_I_eh_alloc.cc", &ElfFile::Symbol::name);
  if (pool_maker != functions.end()) exception_pool_maker = pool_maker->range.begin;
  cxx_library_ = std::make_unique<CxxLibrary>(file, functions, variables, veneers() + page_bytes);
  if (cxx_library_->end() > layout::image.bytes) refuse("its code and static data pass the limit of 2 GiB");
  hidden = find_hidden_instructions(path);
  const AddressRange not_ours = file.compiler_libraries();
  std::erase_if(hidden, [&](const HiddenInstruction& each) { return not_ours.contains(each.address); });
  can_kill = imports("kill");
  can_fork = imports("fork") || imports("posix_spawn") || imports("posix_spawnp");
  can_cancel = imports("pthread_cancel");
  can_observe_reaping =
      can_kill || imports("pidfd_open") || imports("syscall") || !texts_after("/proc/").empty();
  const auto main_function = std::ranges::find(functions, "main", &ElfFile::Symbol::name);
  if (main_function == functions.end()) refuse("it has no function `main`");
  entry = main_function->range.begin;
  const auto pattern = std::ranges::find(variables, unset_pattern_symbol, &ElfFile::Symbol::name);
  if (pattern != variables.end()) unset_pattern = pattern->range;
  frame_fills = arch::frame_fill_patches(file, functions);
}

const Elf64_Sym& Program::symbol(std::uint32_t index) const {
  return array_at<Elf64_Sym>(symbols_ + index * sizeof(Elf64_Sym), sizeof(Elf64_Sym)).front();
}

std::string_view Program::symbol_name(std::uint32_t index) const {
  const std::string_view rest = names_.substr(std::min<std::size_t>(symbol(index).st_name, names_.size()));
  return rest.substr(0, rest.find('\0'));
}

std::vector<std::string_view> Program::texts_after(std::string_view prefix) const {
  std::vector<std::string_view> texts;
  for (const Elf64_Phdr& segment : file.segments()) {
    if (segment.p_type != PT_LOAD) continue;
    const std::span<const char> bytes = array_at<char>(segment.p_vaddr, segment.p_filesz);
    std::string_view rest(bytes.data(), bytes.size());
    for (std::size_t at = 0; (at = rest.find(prefix)) != std::string_view::npos;) {
      rest.remove_prefix(at + prefix.size());
      texts.push_back(rest.substr(0, rest.find('\0')));
    }
  }
  return texts;
}

bool Program::imports(std::string_view name) const {
  return std::ranges::any_of(relocations, [&](const Elf64_Rela& relocation) {
    return symbol_name(static_cast<std::uint32_t>(ELF64_R_SYM(relocation.r_info))) == name;
  });
}

const Liveness& Program::liveness() const {
  if (liveness_) return *liveness_;
  std::vector<AddressRange> ranges;
  ranges.reserve(functions.size());
  for (const ElfFile::Symbol& function : functions) ranges.push_back(function.range);
  std::unordered_map<std::uint64_t, std::string_view> slots;
  for (const Elf64_Rela& relocation : relocations) {
    const auto type = ELF64_R_TYPE(relocation.r_info);
    if (type == R_X86_64_GLOB_DAT || type == R_X86_64_JUMP_SLOT)
      slots[relocation.r_offset] = symbol_name(static_cast<std::uint32_t>(ELF64_R_SYM(relocation.r_info)));
  }
  const auto import_at = [names = std::move(slots)](std::uint64_t address) {
    const auto found = names.find(address);
    return found == names.end() ? std::string_view() : found->second;
  };
  return liveness_.emplace(code, std::move(ranges), import_at, path);
}

std::uint64_t Program::veneers() const { return layout::round_up(end, page_bytes); }

const HiddenInstruction* Program::hidden_at(std::uint64_t address) const {
  const auto found = std::ranges::find(hidden, address, &HiddenInstruction::address);
  return found == hidden.end() ? nullptr : &*found;
}

void Program::read_segments() {
  for (const Elf64_Phdr& segment : file.segments()) {
    if (segment.p_type == PT_DYNAMIC) read_dynamic(segment);
    if (segment.p_type == PT_TLS) thread_locals = segment;
    if (segment.p_type != PT_LOAD) continue;
    array_at<std::uint8_t>(segment.p_vaddr, segment.p_filesz);
    const AddressRange range{segment.p_vaddr, segment.p_vaddr + segment.p_memsz};
    end = std::max(end, range.end);
    if ((segment.p_flags & PF_X) != 0) code = range;
    if ((segment.p_flags & PF_W) == 0) continue;
    writable = {writable.end == 0 ? range.begin : writable.begin, range.end};
    initialised = {writable.begin, segment.p_vaddr + segment.p_filesz};
  }
  // What only the loader writes is read-only. The linker counts the C++ library's variables as part of it.
  const AddressRange library_data = file.section(".shmcheck.library.data");
  for (const Elf64_Phdr& segment : file.segments()) {
    if (segment.p_type != PT_GNU_RELRO || segment.p_vaddr != writable.begin) continue;
    const std::uint64_t constants_end = std::min(segment.p_vaddr + segment.p_memsz, initialised.end);
    writable.begin = initialised.begin =
        library_data.begin == 0 ? constants_end : std::min(constants_end, library_data.begin);
  }
  if (end > layout::image.bytes - layout::mib) refuse("its code and static data pass the limit of 2 GiB");
  if (thread_locals.p_memsz > layout::thread_locals.bytes / 2)
    refuse("its thread-locals pass the limit of 128 MiB");
}

void Program::read_dynamic(const Elf64_Phdr& dynamic) {
  std::map<Elf64_Sxword, std::uint64_t> tags;
  for (const Elf64_Dyn& tag : array_at<Elf64_Dyn>(dynamic.p_vaddr, dynamic.p_filesz)) {
    tags[tag.d_tag] = tag.d_un.d_val;
  }
  if (tags.contains(DT_RELR)) refuse("it was linked with packed relocations");
  symbols_ = tags[DT_SYMTAB];
  const auto names = array_at<char>(tags[DT_STRTAB], tags[DT_STRSZ]);
  names_ = {names.data(), names.size()};
  constructors = {tags[DT_INIT_ARRAY], tags[DT_INIT_ARRAY] + tags[DT_INIT_ARRAYSZ]};
  destructors = {tags[DT_FINI_ARRAY], tags[DT_FINI_ARRAY] + tags[DT_FINI_ARRAYSZ]};
  for (const auto& [start, size] : {std::pair(DT_RELA, DT_RELASZ), std::pair(DT_JMPREL, DT_PLTRELSZ)}) {
    const auto table = array_at<Elf64_Rela>(tags[start], tags[size]);
    relocations.insert(relocations.end(), table.begin(), table.end());
  }
}

void Program::refuse(std::string_view reason) const {
  throw std::runtime_error(fmt::format("cannot check {}: {}", path, reason));
}

template <class T>
std::span<const T> Program::array_at(std::uint64_t address, std::uint64_t bytes) const {
  const std::span<const std::uint8_t> available = file.bytes_at(address);
  if (available.size() < bytes) refuse("the file is damaged");
  return {reinterpret_cast<const T*>(available.data()), bytes / sizeof(T)};
}

Programs read_programs(const model::Job& job) {
  std::uint64_t ranks = 0;
  for (const model::Command& command : job.commands) ranks += command.ranks;
  if (ranks == 0 || ranks > model::max_ranks) {
    throw std::runtime_error(fmt::format("a job has 1 to {} ranks, not {}", model::max_ranks, ranks));
  }
  if (job.nodes == 0 || job.nodes > ranks) {
    throw std::runtime_error(fmt::format("{} ranks cannot be spread over {} nodes", ranks, job.nodes));
  }
  if (job.cpus == 0 || job.limits.loop_turns == 0)
    throw std::runtime_error("cpus and loop turns must be at least 1");
  Programs programs;
  for (const model::Command& command : job.commands)
    programs.push_back(std::make_shared<Program>(command.program));
  return programs;
}

}  // namespace shmcheck::sim
