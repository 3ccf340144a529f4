// A fetch counts as having read the accumulates that happen before its completion in the execution graph,
// by the library's own events. That does not depend on the order in which threads are replayed.
#include "shmcheck/sim/models/mpi/accumulate_order.hpp"

#include "shmcheck/sim/models/mpi/call.hpp"

namespace shmcheck::sim::mpi {
namespace {

/// Joins the latest of one thread's accumulates that the fetch saw. If `is_whole`, the fetch covers all their
/// bytes, so they are also complete at the target.
void receive_from(const Vector<Accumulate>& sent, std::uint32_t events_known, bool is_whole) {
  auto seen = std::ranges::lower_bound(sent, events_known, {}, &Accumulate::events);
  if (seen == sent.begin()) return;
  learn({std::prev(seen)->moment, std::prev(seen)->transfer->step});
  while (is_whole && seen != sent.begin() && !(--seen)->transfer->at_target.is_known_to(own_clock()))
    seen->transfer->at_target.add(now(), call().step);
}

}  // namespace

void note_accumulate(Part& target, Bytes bytes, const Moment& moment, const TransferPointer& transfer) {
  target.longest_accumulate = std::max(target.longest_accumulate, bytes.end - bytes.begin);
  Vector<Accumulate>& sent = target.accumulates[{bytes.begin, bytes.end, this_thread()}];
  // The turns of a waiting loop add no events, so keep only the last turn's accumulate.
  if (!sent.empty() && sent.back().events == own_event_count()) sent.pop_back();
  sent.push_back({own_event_count(), moment, transfer});
}

void order_after_accumulates(const Transfer& fetch) {
  for (const Bytes bytes : fetch.fetched) {
    const Part& target = *fetch.accumulate_target;
    const std::span<const std::uint32_t> known = execution_graph().clock(own_last_event());
    for (auto channel =
             target.accumulates.lower_bound(std::tuple(bytes.begin - target.longest_accumulate, 0UL, 0U));
         channel != target.accumulates.end() && std::get<0>(channel->first) < bytes.end; ++channel) {
      const auto [begin, end, thread] = channel->first;
      if (thread != this_thread() && bytes.overlaps({begin, end}))
        receive_from(channel->second, known[thread], bytes.holds({begin, end}));
    }
  }
}

}  // namespace shmcheck::sim::mpi
