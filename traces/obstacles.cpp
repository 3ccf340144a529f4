#include "shmcheck/traces/obstacles.hpp"

#include <algorithm>
#include <map>

#include "shmcheck/traces/wording.hpp"

namespace shmcheck::traces {
namespace {

using model::StepKind;

bool is_unlock(const model::Step& step) {
  return step.kind == StepKind::Call && (step.operation.ends_with("unlock") || step.detail == "(released)");
}

bool is_lock(const model::Step& step) {
  const bool is_named_so = step.operation.ends_with("lock") || step.operation == "omp critical";
  return step.kind == StepKind::Call && is_named_so && !is_unlock(step);
}

/// OpenMP's calls have no result.
bool has_succeeded(const model::Step& step) {
  return step.detail == "(taken)" || step.detail == "(released)" || step.detail.ends_with("= 0") ||
         step.detail.ends_with("= EOWNERDEAD");
}

/// A thread that is in a condition wait has given its mutex back, though no unlock shows that.
bool ends_in_condition_wait(const History& history, std::uint32_t lane) {
  std::optional<StepIndex> last = history.last_of_lane(lane);
  while (last && (is_death(history[*last]) || history[*last].operation == "exit"))
    last = history.previous(*last);
  if (!last) return false;
  const model::Step& step = history[*last];
  return (contains(step.operation, "cond_") || contains(step.operation, "cnd_")) &&
         contains(step.operation, "wait") && !contains(step.detail, "=");
}

/// `lock` is any call on it. Only a read-write lock can have several holders.
std::vector<Obstacle> holders_of(const History& history, const model::Step& lock) {
  std::map<std::uint32_t, std::vector<StepIndex>> taken;
  for (StepIndex index = 0; index < history.size(); ++index) {
    const model::Step& step = history[index];
    if (!overlap(step, lock) || !has_succeeded(step)) continue;
    std::vector<StepIndex>& own = taken[step.lane];
    if (is_lock(step)) own.push_back(index);
    if (is_unlock(step) && !own.empty()) own.pop_back();
  }
  const bool is_shared = contains(lock.operation, "rwlock");
  std::vector<Obstacle> holders;
  for (const auto& [lane, steps] : taken) {
    if (!steps.empty()) holders.push_back({Obstacle::Kind::Holds, steps.front()});
  }
  std::ranges::sort(holders, {}, &Obstacle::step);
  if (is_shared || holders.size() < 2) return holders;
  // The others have died with a robust mutex, or given it up in a wait.
  const auto holder = std::find_if(holders.rbegin(), holders.rend(), [&](const Obstacle& each) {
    return !ends_in_condition_wait(history, history[each.step].lane);
  });
  return {holder == holders.rend() ? holders.back() : *holder};
}

/// A spinning exchange writes back what it read, which changes nothing.
bool changes_value(const model::Step& step) {
  return is_write(step) && (step.read.empty() || step.read != step.written);
}

std::optional<StepIndex> last_change(const History& history, StepIndex wait) {
  const model::Step& waiting = history[wait];
  if (!is_atomic(waiting)) {
    return history.latest(history.size(), [&](const model::Step& step) {
      const auto index = static_cast<StepIndex>(&step - &history[0]);
      const bool calls = waiting.kind == StepKind::Call && is_waiting_call(step) && !has_failed(step) &&
                         step.detail != "(waits)" && !history.offends(index);
      return (changes_value(step) || calls) && overlap(step, waiting);
    });
  }
  // Reads-from, since the store that ran last need not be the last in coherence order.
  StepIndex step = wait;
  while (is_read(history[step]) && !changes_value(history[step])) {
    const std::optional<StepIndex> writer = history.writer_seen_by(step);
    if (!writer || *writer >= step) return std::nullopt;
    step = *writer;
  }
  return step;
}

bool waits_for_ever(const History& history, std::uint32_t lane) {
  return std::ranges::any_of(history.trace().finding->steps,
                             [&](StepIndex wait) { return history[wait].lane == lane; });
}

}  // namespace

std::vector<Obstacle> obstacles_to(const History& history, StepIndex wait) {
  const model::Step& waiting = history[wait];
  if (!waiting.place) return {};
  const model::Step* lock = is_lock(waiting) ? &waiting : nullptr;
  if (contains(waiting.detail, "taking its mutex back")) {
    for (const model::Source& source : waiting.sources) {
      if (is_lock(history[source.step])) lock = &history[source.step];
    }
  }
  if (lock != nullptr) {
    if (std::vector<Obstacle> holders = holders_of(history, *lock); !holders.empty()) return holders;
  }

  const std::optional<StepIndex> last = last_change(history, wait);
  if (!last) return {};
  const model::Step& change = history[*last];
  if (!is_write(change)) return {{Obstacle::Kind::Called, *last}};
  std::vector<Obstacle> obstacles{{Obstacle::Kind::Wrote, *last}};
  if (change.kind != StepKind::Update || change.written == "0" || !waits_for_ever(history, change.lane))
    return obstacles;
  StepIndex first = *last;
  while (history[first].kind == StepKind::Update && history[first].read != "0") {
    const std::optional<StepIndex> earlier = history.writer_seen_by(first);
    if (!earlier || *earlier >= first) return obstacles;
    first = *earlier;
  }
  if (first != *last && history[first].read == "0") obstacles.push_back({Obstacle::Kind::Took, first});
  return obstacles;
}

}  // namespace shmcheck::traces
