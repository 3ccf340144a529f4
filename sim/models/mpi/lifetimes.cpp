#include "shmcheck/sim/models/mpi/lifetimes.hpp"

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/mpi/buffers.hpp"
#include "shmcheck/sim/models/mpi/call.hpp"
#include "shmcheck/sim/models/mpi/variables.hpp"

namespace shmcheck::sim::mpi {
namespace {

void check_room(const Storage& storage, std::uint64_t address, std::uint64_t end, std::uint64_t bytes) {
  if (end == 0 || bytes <= end - address) return;
  end_with_misuse(
      text("is given {} bytes of a {} {}", bytes,
           storage.frame_end != 0 ? "local variable that has at most" : "static variable that has",
           end - address));
}

/// Without a size, any type will do whose values are not cut in two.
Scalar scalar_of(MPI_Datatype basic) {
  const auto bytes = static_cast<std::uint64_t>(find_type(basic)->bytes);
  if (basic < MPI_FLOAT) return {false, bytes == 1 ? 0 : bytes};
  return {true, basic <= MPI_LONG_DOUBLE ? bytes : bytes / 2};
}

void check_types(const Storage& storage, std::uint64_t buffer, const Items& items, std::int64_t bytes) {
  for_each_block(items, bytes, [&](const Datatype::Block& block) {
    if (is_untyped(block.type)) return;
    const std::string_view other =
        storage.other_type(buffer + block.displacement, block.bytes, scalar_of(block.type));
    if (!other.empty()) object(text("describes a variable's {} as {}", other, name_of(block.type)));
  });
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

void check_readable(std::uint64_t address, std::uint64_t bytes) {
  for (std::uint64_t done = 0; done < bytes;) {
    const Extent region = readable_extent(address + done, bytes - done);
    if (region.bytes == 0)
      end_with_misuse(text("is given {} bytes, but byte {} cannot be used: {}", bytes, done, region.problem));
    done += region.bytes;
  }
}

void check_within_variable(std::uint64_t address, std::uint64_t bytes) {
  const Storage storage = storage_at(address);
  check_room(storage, address, storage.end(), bytes);
}

void check_window_memory(const void* base, MPI_Aint size) {
  if (size <= 0) return;
  check_readable(layout::address(base), size);
  check_within_variable(layout::address(base), size);
}

// A type with displacements in bytes may join several variables, unless its first item lies within one.
void check_buffer(std::uint64_t buffer, const Items& items, std::int64_t bytes) {
  if (bytes == 0) return;
  const auto [low, high] = reach_of({items.type, std::max<std::int64_t>(bytes / items.type->bytes, 1)});
  const Storage storage = storage_at(buffer + low);
  const bool is_whole = bytes >= items.type->bytes;
  if (!storage.variables.empty() && is_whole &&
      (items.type->is_within_one_variable || buffer + reach_of({items.type, 1}).second <= storage.end())) {
    check_room(storage, buffer + low, storage.end(), high - low);
    return check_types(storage, buffer, items, bytes);
  }
  for_each_block(items, bytes, [&](const Datatype::Block& block) {
    const Storage own = storage_at(buffer + block.displacement);
    check_room(own, buffer + block.displacement, own.frame_end, block.bytes);
  });
}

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
