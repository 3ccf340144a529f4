// A shortest-path search in which every missing release or acquire has a price.
//
// `Source::synchronises` is not enough for atomics: an edge can synchronise through a fence and
// still not order the race, because the access is on the wrong side of that fence. So the search
// follows C11's rules for fences and release sequences itself.
#include "shmcheck/traces/race_chain.hpp"

#include <algorithm>
#include <limits>
#include <queue>

namespace shmcheck::traces {
namespace {

using model::Order;
using model::StepKind;

/// How far the first access has got at a step.
enum Reach : std::uint8_t {
  Ordered,  ///< It happens before the step.
  Fenced,   ///< Also before a release fence of the lane, so that any store passes it on.
  Pending,  ///< The lane has read it without acquiring; an acquire fence would order it.
  Carried,  ///< The step is an update that continues a release sequence.
};
constexpr std::size_t reaches = 4;

// A weakness outweighs any number of links. Calls are seldom meant to order memory.
constexpr std::uint64_t weak_order_price = std::uint64_t{1} << 32U;
constexpr std::uint64_t weak_call_price = 3 * weak_order_price;

Reach after(Reach reach, const model::Step& step) {
  const bool is_futex = step.kind == StepKind::Call && step.operation.starts_with("futex");
  if (step.kind != StepKind::Fence && !is_futex) return reach;
  const Order order = step.order.value_or(Order::SeqCst);
  if (reach == Pending && acquires(order)) reach = Ordered;
  return reach == Ordered && releases(order) ? Fenced : reach;
}

class Search {
 public:
  explicit Search(const History& history)
      : history_(&history), readers_(history.size()), arrivals_(history.size() * reaches) {
    for (StepIndex reader = 0; reader < history.size(); ++reader) {
      for (const model::Source& source : history[reader].sources) {
        readers_[source.step].push_back({reader, source.synchronises});
      }
    }
  }

  std::vector<Link> run(StepIndex first, StepIndex second) {
    const std::size_t start = first * reaches + Ordered;
    arrivals_[start].price = 0;
    queue_.emplace(0, start);
    while (!queue_.empty()) {
      const auto [price, node] = queue_.top();
      queue_.pop();
      if (price > arrivals_[node].price) continue;
      const auto step = static_cast<StepIndex>(node / reaches);
      const auto reach = static_cast<Reach>(node % reaches);
      if (step == second && (reach == Ordered || reach == Fenced)) return links_between(start, node);
      expand(node, step, reach);
    }
    return {};
  }

 private:
  struct Reader {
    StepIndex step = 0;
    bool synchronises = false;
  };
  struct Arrival {
    std::uint64_t price = std::numeric_limits<std::uint64_t>::max();
    std::size_t from = 0;
    std::optional<Link> link;
  };
  using Entry = std::pair<std::uint64_t, std::size_t>;

  void expand(std::size_t node, StepIndex step, Reach reach) {
    const History& history = *history_;
    if (const auto next = history.next(step); next && reach != Carried) {
      go(node, *next, after(reach, history[*next]), std::nullopt);
    }
    if (reach == Pending) return;
    for (const Reader& reader : readers_[step]) {
      Link link{step, reader.step};
      const model::Step& read = history[reader.step];
      if (!is_atomic(history[step]) || !is_atomic(read)) {
        link.weak_call = !reader.synchronises;
        go(node, reader.step, after(Ordered, read), link);
        continue;
      }
      link.weak_writer = reach == Ordered && !releases(history[step].order.value_or(Order::Relaxed));
      if (read.kind == StepKind::Update) go(node, reader.step, Carried, link);
      go(node, reader.step, Pending, link);
      link.weak_reader = !acquires(read.order.value_or(Order::Relaxed));
      go(node, reader.step, Ordered, link);
    }
  }

  void go(std::size_t from, StepIndex step, Reach reach, const std::optional<Link>& link) {
    std::uint64_t price = arrivals_[from].price;
    if (link) {
      price += 1 + (link->weak_writer ? weak_order_price : 0) + (link->weak_reader ? weak_order_price : 0) +
               (link->weak_call ? weak_call_price : 0);
    }
    const std::size_t node = step * reaches + reach;
    if (price >= arrivals_[node].price) return;
    arrivals_[node] = {price, from, link};
    queue_.emplace(price, node);
  }

  [[nodiscard]] std::vector<Link> links_between(std::size_t start, std::size_t end) const {
    std::vector<Link> links;
    for (std::size_t node = end; node != start; node = arrivals_[node].from) {
      if (const auto& link = arrivals_[node].link) links.push_back(*link);
    }
    std::reverse(links.begin(), links.end());
    return links;
  }

  const History* history_;
  std::vector<std::vector<Reader>> readers_;
  std::vector<Arrival> arrivals_;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue_;
};

}  // namespace

std::vector<Link> closest_chain(const History& history, StepIndex first, StepIndex second) {
  return Search(history).run(first, second);
}

}  // namespace shmcheck::traces
