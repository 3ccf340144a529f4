// Alike threads differ in their addresses, so `arch::AddressUses` must see every instruction that the search
// runs. That needs a followed run, which is slow. But what a thread does follows from what it has read, so a
// run is followed only if some thread has read what none has in a followed run.
#include "shmcheck/sim/run/core/reductions.hpp"
#include "shmcheck/sim/run/core/scheduler.hpp"
#include "shmcheck/sim/run/core/wake_conditions.hpp"

namespace shmcheck::sim {

[[gnu::noinline]] void hash_plain_read(std::uint64_t address, std::uint64_t size) {
  std::uint64_t& inputs = running().reductions.inputs;
  inputs = combine_bytes(inputs, {layout::pointer(address), size});
  if (running().is_on_stack(address)) return;
  for (std::uint64_t word = layout::round_up(address, sizeof word); word + sizeof word <= address + size;
       word += sizeof word)
    note_pointer_from_afar(*layout::pointer<const std::uint64_t>(word));
}

void note_inspected(const void* address, std::size_t size) {
  const auto& uses = engine().address_uses;
  if (uses && uses->has_address_in(layout::address(address), size))
    missed_limits().refused.add(Reduction::Symmetry);
}

void count_checked_instructions(std::uint32_t count) {
  constexpr std::uint64_t most_per_thread = 50'000;
  if ((engine().reductions.followed_instructions += count) <= most_per_thread * (engine().thread_bound + 8))
    return;
  missed_limits().refused.add(Reduction::Symmetry);
  end_execution(Outcome::Inconsistent);
}

void require_checked_addresses() {
  Engine& state = engine();
  Thread& self = running();
  if (self.loops.is_skipping()) return;
  ThreadReductions& own = self.reductions;
  own.inputs = combine(own.inputs, call_context());
  for (const EventId id : events_since(self, own.hashed_events)) {
    const Event& event = (*state.graph)[id];
    if (event.ghost && is_read(event)) continue;
    const Value value = is_read(event) ? state.graph->value_read(event) : event.value;
    own.inputs = combine(own.inputs, fold(value));
    note_pointer_from_afar(static_cast<std::uint64_t>(value));
  }
  own.hashed_events = self.executed;
  if (!state.reductions.used.has(Reduction::Symmetry) || state.reductions.is_void) return;
  if (state.unset.is_following) return void(state.checked_inputs.insert(own.inputs));
  if (state.checked_inputs.contains(own.inputs)) return;
  constexpr std::size_t most_remembered = 1 << 21;
  if (state.checked_inputs.size() > most_remembered) state.checked_inputs.clear();
  state.unset.follows_next = true;
  revise(0);
}

}  // namespace shmcheck::sim
