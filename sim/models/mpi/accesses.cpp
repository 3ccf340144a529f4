#include "shmcheck/sim/models/mpi/accesses.hpp"

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/api/program.hpp"
#include "shmcheck/sim/models/mpi/accumulate_order.hpp"
#include "shmcheck/sim/models/mpi/call.hpp"
#include "shmcheck/sim/models/mpi/lifetimes.hpp"
#include "shmcheck/sim/models/mpi/monitor.hpp"
#include "shmcheck/sim/models/mpi/variables.hpp"

namespace shmcheck::sim::mpi {
namespace {

using model::rma::Access;
using model::rma::Side;

void judge(Bytes bytes, const Access& access, const Clock& clock, bool is_kept) {
  model::rma::History& history = world().history;
  const model::rma::Past past{clock, last_import()};
  if (const auto race = history.find_race(bytes, access, past)) end_with_rma_race(*race, access);
  if (is_kept) history.add(bytes, access, past);
}

/// Whether any of the bytes lie in a window. A store to the process's own is noted for `MPI_MODE_NOSTORE`.
bool visit_windows(Bytes bytes, const Access& access) {
  bool is_in_window = false;
  for (const Rank::Reach& reach : own_rank().reaches) {
    if (!reach.bytes.overlaps(bytes)) continue;
    is_in_window = true;
    if (access.writes && reach.part != nullptr)
      reach.part->store = {std::max(bytes.begin, reach.bytes.begin), access.note};
  }
  return is_in_window;
}

// Outside windows only another thread's MPI call could race with the access later; with no threads, drop it.
void judge_program_access(Bytes bytes, Access access) {
  if (world().has_failed) return;
  const Clock& clock = own_clock();
  access.process = this_process();
  access.stamp = clock.now(this_thread());
  judge(bytes, access, clock, visit_windows(bytes, access) || process_is_threaded());
}

}  // namespace

void judge_plain_access(std::uint64_t address, std::uint64_t size, Use use, std::string_view operation) {
  if (size == 0 || !is_simulated(layout::pointer(address))) return;
  catch_up(own_event_count());
  const std::uint64_t identity = byte_identity(layout::pointer(address));
  const Access access{.writes = use == Use::Write,
                      .note = record_judged_access(address, size, use, operation)};
  judge_program_access({identity, identity + std::min(size, layout::slot_bytes)}, access);
}

void judge_atomic_access(std::uint64_t identity, std::uint64_t size, Use use) {
  // Stop before a write's own event, so that the clock which the write publishes includes this access.
  catch_up(own_event_count() - (use == Use::Write ? 1 : 0));
  judge_program_access({identity, identity + size},
                       {.writes = use == Use::Write, .is_atomic = true, .note = current_step()});
}

void judge_free(std::uint64_t address, std::uint64_t size, std::string_view operation) {
  const bool is_in_call = is_in_library(this_thread());
  if (is_in_call && call().name != "MPI_Free_mem") return;
  const std::uint64_t identity = byte_identity(layout::pointer(address));
  note_freed_memory({identity, identity + size}, operation);
  is_in_call ? give_up_memory({identity, identity + size})
             : judge_plain_access(address, size, Use::Write, operation);
}

void give_up_memory(Bytes bytes) { judge_program_access(bytes, {.writes = true, .note = call().step}); }

void watch_memory(std::uint64_t address) {
  watch_process();
  watch_stack_from(address);
}

Transfer& own_transfer() {
  Call& open = call();
  if (!open.transfer) {
    open.transfer = share<Transfer>();
    open.transfer->name = open.name;
    open.transfer->step = open.step;
  }
  return *open.transfer;
}

void use_buffer(const void* buffer, const Items& items, std::int64_t bytes, Use use) {
  Transfer& transfer = own_transfer();
  const Access access{.side = Side::Origin,
                      .writes = use == Use::Write,
                      .process = this_process(),
                      .operation = call().transfer,
                      .note = transfer.step};
  check_buffer(layout::address(buffer), items, bytes);
  for_each_block(items, bytes, [&](const Datatype::Block& block) {
    const std::uint64_t address = layout::address(buffer) + block.displacement;
    // Memory that is not simulated is a host constant, or else the library will find it invalid.
    if (!is_simulated(layout::pointer(address))) return;
    // Any other call touches all its bytes, and the engine sees that.
    if (call().receive) check_readable(address, block.bytes);
    watch_memory(address);
    if (is_on_own_stack(address) && (transfer.on_stack == 0 || address < transfer.on_stack))
      transfer.on_stack = address;
    const std::uint64_t identity = byte_identity(layout::pointer(address));
    const Bytes range{identity, identity + std::min<std::uint64_t>(block.bytes, layout::slot_bytes)};
    visit_windows(range, access);
    judge(range, access, own_clock(), true);
  });
}

bool use_buffer(const void* buffer, MPI_Count count, MPI_Datatype type, Use use) {
  const std::optional<Items> items = items_of(count, type);
  if (items) use_buffer(buffer, *items, items->bytes(), use);
  return items.has_value();
}

void use_target(Bytes bytes, Access access, const Clock& past) {
  access.side = Side::Target;
  access.process = this_process();
  access.operation = call().transfer;
  access.note = call().step;
  judge(bytes, access, past, true);
}

void release_buffers(Transfer& transfer) {
  if (!transfer.at_origin.is_known_to(own_clock())) transfer.at_origin.add(now(), call().step);
}

void complete_at_origin(Transfer& transfer) {
  if (std::exchange(transfer.has_delivered, true)) return;
  if (is_in_dead_frame(transfer.on_stack)) {
    end_with_misuse("completes a call whose buffer is a local variable of a function that has returned",
                    text("that call is the {}", transfer.name), transfer.step);
  }
  release_buffers(transfer);
  if (!transfer.reads_target) return;
  // The fetched values have arrived, so the target's call that opened the epoch happens before this point.
  own_clock().join(*transfer.gate);
  if (!transfer.writes_target) complete_at_target(transfer);
  order_after_accumulates(transfer);
}

void complete_at_target(Transfer& transfer) {
  if (transfer.at_target.is_known_to(own_clock())) return;
  own_clock().join(*transfer.gate);
  transfer.at_target.add(now(), call().step);
}

void cancel(Transfer& transfer) {
  transfer.at_origin.add({.tick = 0}, none);
  transfer.at_target.add({.tick = 0}, none);
}

}  // namespace shmcheck::sim::mpi
