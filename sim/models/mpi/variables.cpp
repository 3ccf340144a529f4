#include "shmcheck/sim/models/mpi/variables.hpp"

#include "shmcheck/sim/api/program.hpp"
#include "shmcheck/sim/arch/frame_layout.hpp"
#include "shmcheck/sim/models/mpi/call.hpp"

namespace shmcheck::sim::mpi {
namespace {

/// Kept across executions, since reading DWARF costs more than an execution.
struct Build {
  /// By the function's entry. Each variable has its places in the frame as its ends.
  std::map<std::uint64_t, std::vector<Storage::Variable>> frames;
  CTypes types;
};

Build& own_build() {
  static std::map<std::string, Build> builds;
  return builds[this_image().program().build_id];
}

const std::vector<Storage::Variable>& variables_of(std::uint64_t entry) {
  Build& build = own_build();
  const auto [known, is_new] = build.frames.try_emplace(entry);
  if (!is_new) return known->second;
  arch::FrameLayout frame = arch::FrameLayouts(this_image().program().file).of_function(entry);
  std::ranges::copy(frame.passing_variables, std::back_inserter(frame.variables));
  for (const arch::FrameLayout::Variable& variable : frame.variables) {
    known->second.push_back({static_cast<std::uint64_t>(variable.places.begin),
                             static_cast<std::uint64_t>(variable.places.end), build.types.of(variable.type)});
  }
  return known->second;
}

/// What a frame pointer points to.
struct FrameLink {
  std::uint64_t caller;
  std::uint64_t return_address;
};

bool keeps_frame_pointer(std::span<const std::uint8_t> code) {
  constexpr std::array<std::uint8_t, 4> branch_target{0xf3, 0x0f, 0x1e, 0xfa};  // endbr64
  constexpr std::array<std::uint8_t, 4> prologue{0x55, 0x48, 0x89, 0xe5};       // push %rbp; mov %rsp, %rbp
  const auto starts_with = [&](const auto& bytes) {
    return code.size() >= bytes.size() && std::ranges::equal(code.first(bytes.size()), bytes);
  };
  if (starts_with(branch_target)) code = code.subspan(branch_target.size());
  // Under Clang a call of __fentry__ comes first.
  constexpr std::size_t call_bytes = 5;
  if (code.size() > call_bytes && code[0] == 0xe8) code = code.subspan(call_bytes);
  return starts_with(prologue);
}

/// Null unless the link returns to a function of the program, and holds that function's frame pointer.
const ElfFile::Symbol* caller_of(const FrameLink& link) {
  const Image& image = this_image();
  const ElfFile::Symbol* function =
      symbol_at(image.program().functions, link.return_address - 1 - image.bias());
  return function != nullptr && keeps_frame_pointer(image.program().file.bytes_at(function->range.begin))
             ? function
             : nullptr;
}

Storage storage_in_frame(const ElfFile::Symbol& function, std::uint64_t link, std::uint64_t address) {
  Storage storage{.frame_end = link};
  const std::uint64_t base = link + sizeof(FrameLink);
  for (const auto& [begin, end, type] : variables_of(function.range.begin)) {
    if (base + begin <= address && address < base + end)
      storage.variables.push_back({base + begin, base + end, type});
  }
  return storage;
}

Storage storage_on_stack(std::uint64_t address) {
  if (is_in_dead_frame(address)) return {};
  for (std::uint64_t inner = call().frame;;) {
    const FrameLink& link = *layout::pointer<FrameLink>(inner);
    const ElfFile::Symbol* function = caller_of(link);
    if (function == nullptr || link.caller <= inner || !is_on_own_stack(link.caller)) return {};
    if (address < link.caller) return storage_in_frame(*function, link.caller, address);
    inner = link.caller;
  }
}

}  // namespace

std::uint64_t Storage::end() const {
  return variables.empty() ? frame_end : std::ranges::max(variables, {}, &Variable::end).end;
}

std::string_view Storage::other_type(std::uint64_t address, std::uint64_t bytes, Scalar wanted) const {
  std::string_view other;
  for (const Variable& variable : variables) {
    if (address < variable.begin || address + bytes > variable.end) continue;
    other =
        variable.type == nullptr ? "" : variable.type->other_than(wanted, address - variable.begin, bytes);
    if (other.empty()) break;
  }
  return other;
}

Storage storage_at(std::uint64_t address) {
  if (is_on_own_stack(address)) return storage_on_stack(address);
  const Image& image = this_image();
  const ElfFile::Symbol* symbol = symbol_at(image.program().variables, address - image.bias());
  if (symbol == nullptr) return {};
  return {{{symbol->range.begin + image.bias(), symbol->range.end + image.bias(),
            own_build().types.of_static(image.program().file, symbol->range.begin)}}};
}

bool is_in_dead_frame(std::uint64_t address) { return is_on_own_stack(address) && address < call().frame; }

}  // namespace shmcheck::sim::mpi
