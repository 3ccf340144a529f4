#include "shmcheck/sim/models/mpi/lifetimes.hpp"

#include <map>

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/api/program.hpp"
#include "shmcheck/sim/arch/frame_layout.hpp"
#include "shmcheck/sim/models/mpi/call.hpp"

namespace shmcheck::sim::mpi {
namespace {

/// What a frame pointer points to.
struct FrameLink {
  std::uint64_t caller;
  std::uint64_t return_address;
};

/// Cached across executions, since reading a layout from DWARF costs more than an execution.
const arch::FrameLayout& layout_of(const Program& program, std::uint64_t entry) {
  static std::map<std::string, std::map<std::uint64_t, arch::FrameLayout>> by_build;
  const auto [known, is_new] = by_build[program.build_id].try_emplace(entry);
  if (is_new) known->second = arch::FrameLayouts(program.file).of_function(entry);
  return known->second;
}

bool keeps_frame_pointer(std::span<const std::uint8_t> code) {
  constexpr std::array<std::uint8_t, 4> branch_target{0xf3, 0x0f, 0x1e, 0xfa};  // endbr64
  constexpr std::array<std::uint8_t, 4> prologue{0x55, 0x48, 0x89, 0xe5};       // push %rbp; mov %rsp, %rbp
  const auto starts_with = [&](const auto& bytes) {
    return code.size() >= bytes.size() && std::ranges::equal(code.first(bytes.size()), bytes);
  };
  if (starts_with(branch_target)) code = code.subspan(branch_target.size());
  return starts_with(prologue);
}

/// The symbol that contains `address`, which is without the load bias; null if none does.
const ElfFile::Symbol* symbol_at(std::span<const ElfFile::Symbol> symbols, std::uint64_t address) {
  const auto next =
      std::ranges::upper_bound(symbols, address, {}, [](const auto& each) { return each.range.begin; });
  return next != symbols.begin() && next[-1].range.contains(address) ? &next[-1] : nullptr;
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

/// The bytes from `address` to the end of its variable, or of the frame if optimised code may share slots.
std::uint64_t room_in_frame(const ElfFile::Symbol& function, std::uint64_t link, std::uint64_t address,
                            Bound bound) {
  const arch::FrameLayout& frame = layout_of(this_image().program(), function.range.begin);
  const auto place = static_cast<arch::Place>(address - link - sizeof(FrameLink));
  std::uint64_t room = 0;
  for (const arch::FrameLayout::Variable& variable : frame.variables) {
    if (variable.places.contains(place)) room = std::max<std::uint64_t>(room, variable.places.end - place);
  }
  return room == 0 || frame.is_optimised || bound == Bound::Frame ? link - address : room;
}

/// How many bytes a local variable can have from `address` on; empty if that is not known.
std::optional<std::uint64_t> room_on_stack(std::uint64_t address, Bound bound) {
  if (!is_on_own_stack(address) || is_in_dead_frame(address)) return std::nullopt;
  for (std::uint64_t inner = call().frame;;) {
    const FrameLink& link = *layout::pointer<FrameLink>(inner);
    const ElfFile::Symbol* function = caller_of(link);
    if (function == nullptr || link.caller <= inner || !is_on_own_stack(link.caller)) return std::nullopt;
    if (address < link.caller) return room_in_frame(*function, link.caller, address, bound);
    inner = link.caller;
  }
}

void check_within_global(std::uint64_t address, std::uint64_t bytes) {
  const Image& image = this_image();
  const ElfFile::Symbol* variable = symbol_at(image.program().variables, address - image.bias());
  if (variable == nullptr) return;
  const std::uint64_t room = variable->range.end - (address - image.bias());
  if (room < bytes) end_with_misuse(text("is given {} bytes of a static variable that has {}", bytes, room));
}

[[noreturn]] void end_with_early_free(const Part& part, std::string_view operation) {
  const StepMark step =
      is_in_library(this_thread()) ? call().step : record_failure(model::BugKind::MpiUsage, operation);
  add_note(text("rank {} frees it", this_rank()), step);
  add_note("the window was created", part.creation);
  end_with_explained_finding(model::BugKind::MpiUsage, "the memory of a window is freed before MPI_Win_free",
                             {step, part.creation});
}

}  // namespace

void check_window_memory(const void* base, MPI_Aint size) {
  for (std::uint64_t done = 0; std::cmp_less(done, size);) {
    const Extent region = readable_extent(layout::address(base) + done, size - done);
    if (region.bytes == 0)
      end_with_misuse(text("is given {} bytes, but byte {} cannot be used: {}", size, done, region.problem));
    done += region.bytes;
  }
  if (size > 0) check_extent(layout::address(base), size, Bound::Variable);
}

void check_extent(std::uint64_t address, std::uint64_t bytes, Bound bound) {
  if (bound == Bound::Variable) check_within_global(address, bytes);
  const std::optional<std::uint64_t> room = room_on_stack(address, bound);
  if (room && *room < bytes)
    end_with_misuse(text("is given {} bytes of a local variable that has at most {}", bytes, *room));
}

bool is_in_dead_frame(std::uint64_t address) { return is_on_own_stack(address) && address < call().frame; }

// Many programs free a window's memory after the last operation but before MPI_Win_free, so that is allowed.
// But a rank that has made no call since creating the window cannot know that the operations are over.
void note_freed_memory(Bytes freed, std::string_view operation) {
  if (world().has_failed) return;
  Rank& rank = own_rank();
  std::erase_if(rank.reaches, [&](const Rank::Reach& reach) {
    if (reach.part == nullptr || reach.part->base == 0 || !reach.bytes.overlaps(freed)) return false;
    if (job().strict_rma || rank.calls == reach.part->calls_at_creation)
      end_with_early_free(*reach.part, operation);
    assume(
        "The memory of a window may be freed before MPI_Win_free, if no operation follows; see "
        "--strict-rma.");
    reach.part->has_lost_memory = true;
    return true;
  });
}

}  // namespace shmcheck::sim::mpi
