// Which accumulates a fetch has seen is read off the graph: those that the library has ordered before its
// completion. That does not depend on the order in which threads are replayed.
#include "shmcheck/sim/mpi/signals.hpp"

#include "shmcheck/sim/engine/engine.hpp"
#include "shmcheck/sim/mpi/call.hpp"

namespace shmcheck::sim::mpi {
namespace {

/// `is_whole` if the fetch covers all of their bytes, so that they have been applied.
void receive_from(const Vector<Signal>& sent, std::uint32_t events_known, bool is_whole) {
  auto seen = std::ranges::lower_bound(sent, events_known, {}, &Signal::events);
  if (seen == sent.begin()) return;
  learn({std::prev(seen)->moment, std::prev(seen)->transfer->step});
  while (is_whole && seen != sent.begin() && !(--seen)->transfer->at_target.is_known_to(own_clock()))
    seen->transfer->at_target.add(now(), call().step);
}

}  // namespace

void send_signal(Part& target, Bytes bytes, const Moment& moment, const TransferPointer& transfer) {
  const Thread& self = running();
  target.longest_signal = std::max(target.longest_signal, bytes.end - bytes.begin);
  Vector<Signal>& sent = target.signals[{bytes.begin, bytes.end, self.id}];
  // The turns of a waiting loop add no events.
  if (!sent.empty() && sent.back().events == self.executed) sent.pop_back();
  sent.push_back({self.executed, moment, transfer});
}

void receive_signals(const Transfer& fetch) {
  const Thread& self = running();
  for (const Bytes bytes : fetch.fetched) {
    const Part& target = *fetch.signalling;
    const std::span<const std::uint32_t> known = engine().graph->clock(self.last_event);
    for (auto channel = target.signals.lower_bound(std::tuple(bytes.begin - target.longest_signal, 0UL, 0U));
         channel != target.signals.end() && std::get<0>(channel->first) < bytes.end; ++channel) {
      const auto [begin, end, thread] = channel->first;
      if (thread != self.id && bytes.overlaps({begin, end}))
        receive_from(channel->second, known[thread], bytes.holds({begin, end}));
    }
  }
}

}  // namespace shmcheck::sim::mpi
