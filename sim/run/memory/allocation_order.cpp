// An allocation counts as a write, so a block whose address is passed on without order races with its first
// use. Few programs do that. So allocations enter the shadow memory only once some access may have come too
// early.
#include <algorithm>

#include "shmcheck/sim/api/heap.hpp"
#include "shmcheck/sim/run/core/reductions.hpp"
#include "shmcheck/sim/run/core/regions.hpp"
#include "shmcheck/sim/run/core/scheduler.hpp"
#include "shmcheck/sim/run/recording/recorder.hpp"

namespace shmcheck::sim {

void note_allocation(void* block, std::size_t size, std::string_view operation) {
  Thread& self = running();
  const std::uint64_t address = layout::address(block);
  if (!self.process->is_threaded || size == 0 || !self.slot.used_heap().contains(address)) return;
  if (!engine().checks_allocations && !engine().is_scripted && !engine().is_long) {
    if (self.allocations.begin() == self.allocations.end() ||
        self.allocations.end()[-1].events != self.executed)
      self.allocations.push_back({address, self.executed});
    return;
  }
  const Region region{size, address_identity(block)};
  Recorder* recorder = engine().recorder;
  check_plain(
      region.identity, size, Use::Write,
      recorder == nullptr ? none : recorder->consider_judged_access(address, region, Use::Write, operation));
}

void check_allocation_order(std::uint64_t address) {
  Thread& self = running();
  if (self.ordered_heap.contains(address)) return;
  const Thread& owner = engine().thread(layout::slot_of(address));
  const AllocationMark* after =
      std::ranges::upper_bound(owner.allocations, address, {}, &AllocationMark::address);
  if (&owner == &self || owner.process != self.process) return;
  if (after == owner.allocations.begin() ||
      engine().graph->clock(self.last_event)[owner.id] > after[-1].events) {
    // A block that comes back is allocated again, among older ones.
    if (engine().lessons.premises.refinements.reuses()) return;
    self.ordered_heap = owner.slot.used_heap();
    if (after != owner.allocations.end()) self.ordered_heap.end = after->address;
    return;
  }
  if (self.loops.is_dry() || is_handed_over(address)) return;
  engine().checks_allocations = true;
  start_over();
}

}  // namespace shmcheck::sim
