// Finds the site of an atomic operation, and the orders that the job gives it.
#include "shmcheck/sim/api/atomics.hpp"
#include "shmcheck/sim/base/hash.hpp"
#include "shmcheck/sim/run/recording/recorder.hpp"

namespace shmcheck::sim {

model::Orders orders_in_force(std::string_view operation, model::Orders written) {
  Engine& state = engine();
  // A function may take the order as an argument.
  const std::uint64_t key = combine(combine(call_context(), static_cast<std::uint64_t>(written.order)),
                                    static_cast<std::uint64_t>(written.on_failure));
  const auto [entry, is_new] = state.lines.orders_in_force.try_emplace(key, written);
  if (!is_new || state.symbols == nullptr || !state.job.changed_orders) return entry->second;
  const std::optional<model::Caller> caller = state.symbols->caller(stopped_thread());
  if (!caller || caller->route != model::Route::Atomics) return written;
  const model::OrderSite site{caller->line, std::string(operation), written};
  state.lines.order_sites.insert(site);
  const auto change = state.job.changed_orders->find(site);
  return entry->second = change == state.job.changed_orders->end() ? written : change->second;
}

}  // namespace shmcheck::sim
